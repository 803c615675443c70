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

  enum class Peers : std::uint8_t { ranks, threads };

  WorkClock(const TraceIndex& run, const Rank& rank, Peers peers, const IntervalSet& scope);

  [[nodiscard]] Start start_before(CallId call) const;
  /// The thread's time outside its calls to the peers.
  [[nodiscard]] Duration work_in(ThreadId thread, Interval time) const;
  [[nodiscard]] Duration work_in_scope(ThreadId thread) const { return work_in_scope_[thread]; }

 private:
  /// A Start, as each call has one.
  struct Row {
    Time time = Time::min();  ///< that, if the thread goes on with the work that it has
    Id<Wakeup> cause;
    bool is_by_message = false;
  };

  void mark_starts_of_threads();
  void mark_starts_of_ranks(const TraceIndex& run, const Rank& rank);

  const Shard* shard_;
  Table<CallId, Row> starts_;
  Table<ThreadId, IntervalSet> in_calls_;
  Table<ThreadId, Duration> work_in_scope_;
};

}  // namespace hetscope
