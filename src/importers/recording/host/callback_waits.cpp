#include "importers/recording/host/callback_waits.hpp"

#include <algorithm>

namespace hetscope::recording {
namespace {

/// From the end of a task until its callback has woken the thread.
constexpr std::chrono::milliseconds longest_callback{5};

template <class Id>
using Ends = std::vector<std::pair<Time, Id>>;

/// None if it is too long ago.
template <class Id>
Id last_before(const Ends<Id>& ends, Time time) {
  const auto later = std::ranges::upper_bound(ends, time, {}, [](const auto& end) { return end.first; });
  return later != ends.begin() && time - later[-1].first <= longest_callback ? later[-1].second : Id{};
}

}  // namespace

void link_callback_waits(const AddedThreads& added, Shard& shard, Health& health) {
  if (added.woken_by_runtime.empty()) return;
  Ends<TaskId> tasks;
  for (const TaskId id : shard.tasks.ids()) {
    if (shard.tasks[id].launch && shard.tasks[id].is_work()) tasks.emplace_back(shard.tasks[id].time.end, id);
  }
  Ends<CallId> calls;
  for (const CallId id : added.calls) {
    if (shard.calls[id].meaning != Meaning::test) calls.emplace_back(shard.calls[id].time.end, id);
  }
  std::ranges::sort(tasks);
  std::ranges::sort(calls);
  for (const auto& [wait, woken] : added.woken_by_runtime) {
    if (const TaskId task = last_before(tasks, woken)) {
      shard.awaits.add(wait, task);
      health.count(Anomaly::inferred_wait);
    } else if (const CallId call = last_before(calls, woken);
               call && shard.calls[call].thread != shard.calls[wait].thread) {
      // On an idle stream, a callback runs as soon as it is queued.
      shard.wakeups.push_back({wait, shard.calls[call].thread, shard.calls[call].time.end});
      health.count(Anomaly::inferred_edge);
    }
  }
}

}  // namespace hetscope::recording
