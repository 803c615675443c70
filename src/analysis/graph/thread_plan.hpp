#pragma once

#include <vector>

#include "analysis/graph/graph.hpp"

namespace hetscope {

/// A thread's wait for one task or sync point. It is empty if that came in time.
struct Stop {
  Interval time;
  TaskId task;
  SyncPointId sync_point;
  PathId path;  ///< of the call, if it waits for a task
};

/// A stretch of a thread that is not what its timeline says.
struct Overlay {
  Interval time;
  PathId path;
  Activity activity;
  bool is_borrowed = false;  ///< as in Piece
  ThreadId lender;           ///< if any, what that thread did meanwhile stands for the path and activity
};

/// Where a rank's threads touch the rest of the graph.
struct RankPlan {
  struct OfThread {
    std::vector<Stop> stops;
    std::vector<Overlay> overlays;  ///< in time order
    std::vector<Time> moments;      ///< that others depend on
  };
  const Polling* polling = nullptr;
  Table<ThreadId, OfThread> threads;
  Table<TaskId, Time> submitted;  ///< on the thread of its launch
  Table<TaskId, Time> ended;      ///< for a marker, when the last task before it ended

  /// The part of `limits` that comes before the end of the tasks.
  template <class Tasks>
  [[nodiscard]] Interval wait_for(const Tasks& tasks, Interval limits) const {
    Time end = limits.begin;
    for (const TaskId task : tasks) end = std::max(end, ended[task]);
    return {limits.begin, std::min(end, limits.end)};
  }

  /// Once the nodes are made and their links listed, only the overlays and `submitted` are needed.
  void free_linked() {
    for (OfThread& thread : threads) thread = {.overlays = std::move(thread.overlays)};
    ended = {};
  }
};

std::vector<RankPlan> plan_threads(const TraceIndex& run, const SteadyState& steady,
                                   std::span<const Polling> assumed);

}  // namespace hetscope
