#include "importers/recording/own_cost.hpp"

namespace hetscope::recording {
namespace {

using namespace std::chrono_literals;

// Fitted to three programs on one machine. In a tight loop, with warm caches, they are half of this.
constexpr Duration per_call = 300ns;
constexpr Duration per_task = 1200ns;
constexpr Duration per_sample = 30us;

// Measured on one H100; see docs/reference/performance.md.
constexpr Duration per_cuda_launch = 2500ns;
constexpr double share_of_opencl_launch = 0.6;
constexpr Duration most_per_opencl_launch = 15us;

}  // namespace

Duration own_cost(const ProcessLog& log) {
  Duration in_calls{};
  // A loop of queries makes its calls faster than that, and about half of its time is ours.
  for (std::unordered_map<Field, Time> lasts; const LoggedCall& call : log.calls) {
    const auto [last, is_first] = lasts.try_emplace(call.thread, call.time().begin);
    in_calls += is_first ? per_call : std::min(per_call, (call.time().begin - last->second) / 2);
    last->second = call.time().begin;
  }
  std::size_t calls = 0;
  std::ptrdiff_t samples = 0;
  for (const auto& [number, thread] : log.threads) {
    calls += thread.waits.size() + thread.marks.size();
    samples += std::ranges::count_if(thread.samples, is_on_cpu);
  }
  return log.writer_time + in_calls + (static_cast<Duration::rep>(calls) * per_call) +
         ((std::ssize(log.tasks) + std::ssize(log.activities)) * per_task) + (samples * per_sample);
}

void add_drivers_cost(const ProcessLog& log, std::span<const CallId> calls, Shard& shard) {
  // Only NVIDIA's devices have meters.
  if (std::ranges::none_of(log.meters, [](const auto& meter) { return meter.second.device != 0; })) return;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Call& call = shard.calls[calls[i]];
    if (call.meaning != Meaning::launch || log.calls[i].on_behalf_of) continue;
    shard.threads[call.thread].timing_cost +=
        log.calls[i].has(format::call_uses_streams)
            ? per_cuda_launch
            : std::min(scaled(call.time.length(), share_of_opencl_launch), most_per_opencl_launch);
  }
}

}  // namespace hetscope::recording
