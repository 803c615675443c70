#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "base/interval_set.hpp"
#include "report/assumptions.hpp"
#include "trace/trace.hpp"

namespace hetscope {

/// A stretch of a thread that a replay would treat otherwise under an assumption.
struct Doubt {
  Assumption assumption;
  Interval time;
  CallId call;  ///< the query that ends it, or the launch of `task`
  TaskId task;  ///< that ends it, if the thread may spin
};

/// Where a rank's threads wait without blocking.
struct Polling {
  const Shard* shard = nullptr;
  Table<CallId, Time> wait_begins;     ///< before the call's own begin if it ends a loop of polls
  Table<ThreadId, IntervalSet> loops;  ///< for tasks, up to each loop's last test; empty if none failed
  std::map<TaskId, std::vector<TaskId>> behind;  ///< what each task of those loops is queued behind
  std::vector<std::vector<CallId>> in_turn;  ///< successes that come in the order in which their tasks end
  std::vector<Span>
      handled_in_turn;        ///< the waits for two such successes, also where a replay keeps their order
  std::vector<Doubt> spins;   ///< that are assumed to be waits
  std::vector<Doubt> doubts;  ///< about the loops

  /// Such a call is made as often as the loop's task leaves time for. So its tasks hold nothing up.
  [[nodiscard]] bool lies_in_loop(CallId call) const {
    return call && !loops.empty() &&
           !loops[shard->calls[call].thread].parts_in(shard->calls[call].time).empty();
  }
  /// Those that hold up what follows `task`: itself, or what it is queued behind if a loop launched it.
  template <class Visit>
  void visit_holders(TaskId task, const Visit& visit) const {
    const auto holders = behind.find(task);
    holders == behind.end() ? visit(task) : void(std::ranges::for_each(holders->second, visit));
  }
};

}  // namespace hetscope
