#pragma once

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "analysis/index/polling.hpp"
#include "analysis/index/pool_kinds.hpp"
#include "analysis/sync/sync_points.hpp"
#include "base/interval_set.hpp"
#include "trace/trace.hpp"

namespace hetscope {

/// From the start of a blocking call, or of a loop of polls, until the last task that it awaits ends, at most
/// the call's end.
struct HostWait {
  Interval time;
  CallId call;
};

/// A waiter, and a sync point that it depends on.
struct SyncDependency {
  Participant participant;
  SyncPointId sync_point;
  bool keeps_order = true;  ///< else a replay has no edge for it, and it lasts as long as the other's work
};

/// A thread or a communication kernel waits for another thread or rank.
struct PeerWait {
  Interval time;
  WaitKind kind;
  SyncPointId sync_point;  ///< the last to complete
  ThreadId thread;
  TaskId kernel;
  PathId path;  ///< none where the wait is inferred

  /// Standing by for work is no loss, and the report blames nobody for it.
  [[nodiscard]] bool is_loss() const { return kind != WaitKind::hand_over; }
};

/// What the devices still had to do when the trace began.
struct EarlierWork {
  Time end = Time::min();
  std::vector<TaskId> held;  ///< the first task of each stream that it delays, recorded or not; sorted
};

/// A shard, with what all analyses derive from it.
struct Rank {
  const Shard* shard = nullptr;
  std::uint32_t index = 0;  ///< among this member's
  RankId id;
  std::int64_t number = 0;
  std::vector<ThreadId> drivers;  ///< the threads that submit tasks; failing those, the main ones
  Table<ThreadId, Timeline> timelines;
  PoolKinds pools;
  std::vector<HostWait> waits;       ///< of all threads
  std::vector<HostWait> host_waits;  ///< the parts of those that hold up the host
  IntervalSet profiler;
  std::unordered_set<PathId> standby_calls;
  Polling polling;
  std::vector<SyncDependency> dependencies;
  std::vector<PeerWait> peer_waits;
  Table<ThreadId, IntervalSet> waiting;  ///< for devices and for peers
  Table<ThreadId, bool> is_awaited;
  EarlierWork earlier_work;
  Table<ThreadId, IntervalSet> first_uses;

  [[nodiscard]] bool drives(ThreadId thread) const { return std::ranges::binary_search(drivers, thread); }
  [[nodiscard]] bool leads(ThreadId thread) const { return drives(thread) || shard->threads[thread].is_main; }
  /// Such as a watchdog.
  [[nodiscard]] bool is_bystander(ThreadId thread) const { return !leads(thread) && !is_awaited[thread]; }
  /// When the host had handed the task over. Unknown without a launch, so then its start.
  [[nodiscard]] Time submitted(TaskId task) const;
  /// The one of the task's predecessors that ends last, if it has any.
  [[nodiscard]] TaskId last_needed(TaskId task) const;
  /// When all of its predecessors had ended.
  [[nodiscard]] Time unblocked(TaskId task) const;
};

struct TaskRef {
  const Rank* rank = nullptr;
  TaskId id;

  const Task* operator->() const { return &rank->shard->tasks[id]; }
};

}  // namespace hetscope
