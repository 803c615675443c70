#include "importers/recording/host/samples.hpp"

#include <algorithm>

namespace hetscope::recording {
namespace {

ThreadState state_in(const format::Sample& sample) {
  if (is_on_cpu(sample)) return ThreadState::running;
  return sample.state == format::State::parked ? ThreadState::parked : ThreadState::blocked;
}

CpuUse use_of(format::Service service) {
  if (service == format::Service::page_faults) return CpuUse::page_faults;
  return service == format::Service::repeated_faults ? CpuUse::repeated_faults : CpuUse::system;
}

std::vector<std::uint32_t> cores_in(std::string_view mask) {
  std::vector<std::uint32_t> cores;
  for (std::uint32_t core = 0; core < 8 * mask.size(); ++core) {
    if ((static_cast<unsigned char>(mask[core / 8]) >> core % 8 & 1U) != 0) cores.push_back(core);
  }
  return cores;
}

void add_sample(const format::Sample& logged, PathId path, Thread& thread) {
  const auto add = [&](Field weight, CpuUse use) {
    if (weight > 0)
      thread.samples.push_back({to_time(logged.time), to_duration(weight), path, state_in(logged), use});
  };
  add(logged.weight - logged.system_time, CpuUse::user);
  add(logged.system_time, use_of(logged.service));
  thread.has_system_time |= logged.service != format::Service::unmeasured;
}

}  // namespace

void add_samples(const ProcessLog& log, const AddedThreads& added, Ranges& ranges, Teams& teams, Shard& shard,
                 CallTree& paths) {
  for (const auto& [number, id] : added.ids) {
    const LoggedThread& logged = log.threads.at(number);
    Thread& thread = shard.threads[id];
    if (thread.sample_period == Duration{}) continue;
    for (const format::Sample& sample : logged.samples) {
      const Time time = to_time(sample.time);
      PathId path = teams.path_of(sample.stack, number, time);
      if (paths.frame(path).name == format::profiler_frame) {
        // The probe has no stack of its own, but the time of a range is exact and holds its part.
        const PathId range = ranges.innermost(number, time);
        path = paths.child(range ? teams.continued(range, number, time) : CallTree::root,
                           format::profiler_frame);
      }
      add_sample(sample, path, thread);
    }
    std::ranges::stable_sort(thread.samples, {}, &Sample::time);

    for (const auto& [begin, duration, delay] : logged.preemptions)
      thread.preemptions.push_back({to_interval(begin, duration), to_duration(delay)});
    std::ranges::stable_sort(thread.preemptions, {}, [](const Preemption& own) { return own.time.end; });
    if (!logged.cores) continue;
    thread.cores = cores_in(log.text(logged.cores->mask));
    shard.vector_bits = static_cast<std::uint32_t>(logged.cores->vector_bits);
  }
  CoreLoad& all = shard.core_load;
  for (const auto& [duration, idle, throttled, quota] : log.core_loads) {
    all = {all.time + to_duration(duration), all.idle + to_duration(idle),
           all.throttled + to_duration(throttled), std::max(all.quota, quota)};
  }
}

}  // namespace hetscope::recording
