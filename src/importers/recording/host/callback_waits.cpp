#include "importers/recording/host/callback_waits.hpp"

#include <algorithm>

namespace hetscope::recording {
namespace {

/// From the end of a task until its callback has woken the thread.
constexpr std::chrono::milliseconds longest_callback{5};

}  // namespace

void link_callback_waits(const AddedThreads& added, Shard& shard, Health& health) {
  if (added.woken_by_runtime.empty()) return;
  std::vector<std::pair<Time, TaskId>> ends;
  for (const TaskId id : shard.tasks.ids()) {
    if (shard.tasks[id].launch && shard.tasks[id].is_work()) ends.emplace_back(shard.tasks[id].time.end, id);
  }
  std::ranges::sort(ends);
  for (const auto& [call, woken] : added.woken_by_runtime) {
    const auto later = std::ranges::upper_bound(ends, woken, {}, [](const auto& end) { return end.first; });
    if (later == ends.begin() || woken - later[-1].first > longest_callback) continue;
    shard.awaits.add(call, later[-1].second);
    health.count(Anomaly::inferred_wait);
  }
}

}  // namespace hetscope::recording
