#pragma once

#include "analysis/index/trace_index.hpp"

namespace hetscope {

/// Tells how much work a thread has behind it when it comes to meet its peers. The time at which it comes
/// says less, since it may have been started or woken late.
class WorkClock {
 public:
  /// When a thread last went on from a meeting, or else began.
  struct Start {
    Time time;
    bool is_by_message = false;
    Wakeup cause;  ///< if another thread gave it work
  };

  /// The peers are the rank's threads for a barrier, and else the other ranks.
  WorkClock(const TraceIndex& run, const Rank& rank, WaitKind kind);

  [[nodiscard]] Start start_before(CallId call) const { return starts_[call]; }
  /// The thread's time outside its calls to the peers.
  [[nodiscard]] Duration work_in(ThreadId thread, Interval time) const;

 private:
  const Shard* shard_;
  Table<CallId, Start> starts_;
  Table<ThreadId, IntervalSet> in_calls_;
};

}  // namespace hetscope
