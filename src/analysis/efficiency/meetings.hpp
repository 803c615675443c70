#pragma once

#include <functional>
#include <span>

#include "analysis/efficiency/work_clock.hpp"

namespace hetscope {

/// A sync point at which someone waits, with the work that each participant has behind it.
struct Meeting {
  /// Only a thread's call has a known `start` and work.
  struct Arrival : Participant {
    PathId path;
    WorkClock::Start start;
    Duration work{};
    Duration work_in_scope{};  ///< all of its thread's
  };

  Time completes;
  std::span<const Arrival> arrivals;  ///< those that it needs, and then `waiters`
  std::span<const Arrival> waiters;
  /// The work of the one that holds the others up. None if it is unknown, as for kernels.
  std::optional<Duration> late_work;
  /// As in a pipeline: the receiver has as much to do as the sender, but cannot begin without the message.
  bool is_turn = false;
};

/// Finds the meetings of a run. It takes a pass over all calls to make one, which then serves every kind of
/// wait.
class Meetings {
 public:
  Meetings(const TraceIndex& run, const IntervalSet& scope);

  /// Visits this member's sync points at which there is a wait of that kind that `is_chosen`.
  void visit(WaitKind kind, const std::function<bool(const PeerWait&)>& is_chosen,
             const std::function<void(const Meeting&)>& visit) const;

 private:
  const TraceIndex& run_;
  // For each of this member's ranks; none if nobody waits for such peers.
  std::vector<WorkClock> among_ranks_;
  std::vector<WorkClock> among_threads_;
};

}  // namespace hetscope
