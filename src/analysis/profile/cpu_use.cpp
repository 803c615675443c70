#include "analysis/profile/cpu_use.hpp"

#include <map>

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

void add_system_time(CpuUse use, Duration time, Cost& cost) {
  if (is_system_time(use)) cost.system += time;
  if (is_page_fault(use)) cost.page_faults += time;
}

bool may_have_slept(const Slice& slice) {
  return slice.time.length() >= thresholds::shortest_silence;
}

}  // namespace

CostByPath split_cpu_use(const Rank& rank, ThreadId id, Interval window) {
  const Thread& thread = rank.shard->threads[id];
  const Timeline& timeline = rank.timelines[id];
  if (thread.sample_period == Duration{}) return {};
  std::map<PathId, Cost> costs;
  for (const Slice& slice : slices_in(timeline, window)) {
    const Duration time = slice.time.clip(window).length();
    Cost& cost = costs[slice.path];
    (slice.use == CpuUse::preempted ? cost.preempted : cost.time) += time;
    add_system_time(slice.use, time, cost);
    const bool is_blocked = slice.is_sampled ? slice.state != ThreadState::running
                                             : thread.has_system_time && may_have_slept(slice);
    if (is_blocked && slice.use != CpuUse::preempted) cost.blocked += time;
  }
  for (const Sample& sample : thread.samples) {
    if (sample.state != ThreadState::running || !thread.has_system_time) continue;
    for (const Slice& slice : slices_in(timeline, window.clip({sample.time, sample.time + Duration{1}}))) {
      if (slice.is_sampled) continue;
      add_system_time(sample.use, sample.weight, costs[slice.path]);
      if (may_have_slept(slice)) costs[slice.path].blocked -= sample.weight;
    }
  }

  CostByPath parts;
  for (const auto& [path, cost] : costs) {
    const Duration system = std::min(cost.system, cost.time);
    parts.book(path, {.system = system,
                      .page_faults = std::min(cost.page_faults, system),
                      .preempted = cost.preempted,
                      .blocked = std::clamp(cost.blocked, {}, cost.time - system)});
  }
  return parts;
}

}  // namespace hetscope
