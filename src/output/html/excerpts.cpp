#include "output/html/excerpts.hpp"

namespace hetscope::html {
namespace {

std::size_t events_before(const TraceIndex& run, Time time) {
  std::size_t count = 0;
  for (const Shard& shard : run.trace.shards) {
    for (const Thread& thread : shard.threads)
      count +=
          count_leading(std::span{thread.spans}, [&](const Span& span) { return span.time.begin < time; });
  }
  for (const DeviceLoad& device : run.devices)
    count += count_leading(std::span{device.tasks}, [&](TaskRef task) { return task->time.begin < time; });
  return count;
}

}  // namespace

std::size_t count_events(const TraceIndex& run) {
  return events_before(run, Time::max());
}

Interval excerpt_around(const TraceIndex& run, Interval centre, std::size_t events) {
  const Time middle = centre.begin + centre.length() / 2;
  const auto within = [&](Duration::rep reach) {
    return Interval{middle - Duration{reach}, middle + Duration{reach + 1}};
  };
  const auto reaches = std::views::iota(Duration::rep{0}, run.window.length().count() + 1);
  const auto too_far = std::ranges::partition_point(reaches, [&](Duration::rep reach) {
    return events_before(run, within(reach).end) - events_before(run, within(reach).begin) <= events;
  });
  return within(too_far == reaches.end() ? reaches.back() : *too_far).clip(run.window);
}

}  // namespace hetscope::html
