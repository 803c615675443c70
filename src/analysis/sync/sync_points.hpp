#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/sync/rank_directory.hpp"

namespace hetscope {

using SyncPointId = Id<struct SyncPointTag>;

enum class WaitKind : std::uint8_t {
  late_sender,
  late_receiver,
  collective,
  barrier,
  lock,       ///< also a join, a window's target, or a condition or pipe that a driving thread waits on
  hand_over,  ///< for work, or for the thread or process that it was handed to
  absent_rank,
};

/// A stretch of a thread, or a communication kernel. It arrives at its begin and waits at most to its end.
struct Participant {
  Interval time;
  RankId rank;
  ThreadId thread;
  CallId call;  ///< none for a kernel, and where the stretch is no call
  TaskId kernel;

  friend auto operator<=>(const Participant&, const Participant&) = default;
};

/// It has no rank if the call is none.
inline Participant participant_of(const Shard& shard, RankId rank, CallId call) {
  return call ? Participant{shard.calls[call].time, rank, shard.calls[call].thread, call} : Participant{};
}

/// A point at which all waiters need all arrivals: a message, a collective, a barrier or a wake-up.
struct SyncPoint {
  WaitKind kind = WaitKind::lock;
  bool is_certain = false;         ///< by the API's rules, whatever the clocks say
  bool has_many_arrivals = false;  ///< it has several arrivals
  MemberId owner;
  SyncPointId original;          ///< at its owner
  Time completes = Time::min();  ///< with the last arrival
  std::uint64_t name = 0;        ///< tells collectives apart that one call takes part in
  std::uint32_t first_arrival = 0;
  std::uint32_t last_arrival = 0;  ///< in time
  std::uint32_t first_waiter = 0;
  std::uint32_t end = 0;
};

/// Every dependency between threads and between ranks. One member of the group owns a sync point, and has it
/// whole.
class SyncPoints {
 public:
  explicit SyncPoints(MemberId self) : self_(self) {}

  void reserve(std::size_t sync_points, std::size_t participants) {
    sync_points_.reserve(sync_points);
    participants_.reserve(participants);
  }
  SyncPointId add(WaitKind kind, bool is_certain, std::span<const Participant> arrivals,
                  std::span<const Participant> waiters, std::uint64_t name = 0);
  void add(WaitKind kind, bool is_certain, const Participant& arrival, const Participant& waiter) {
    add(kind, is_certain, {&arrival, 1}, {&waiter, 1});
  }
  void add_absence(const Participant& waiter) { add(WaitKind::absent_rank, false, {}, {&waiter, 1}); }

  /// Gives the other members copies of the sync points that they have a part in, with their own participants
  /// and the last arrival.
  void share(const RankDirectory& directory);
  /// Those that this member owns, of the sync points that any has chosen; each once.
  [[nodiscard]] std::vector<SyncPointId> originals(std::span<const SyncPointId> chosen,
                                                   const AnalysisGroup& group) const;

  const SyncPoint& operator[](SyncPointId id) const { return sync_points_[id]; }
  [[nodiscard]] auto ids() const { return sync_points_.ids(); }
  [[nodiscard]] std::span<const Participant> arrivals(SyncPointId id) const {
    return {participants_.begin() + sync_points_[id].first_arrival,
            participants_.begin() + sync_points_[id].first_waiter};
  }
  [[nodiscard]] std::span<const Participant> waiters(SyncPointId id) const {
    return {participants_.begin() + sync_points_[id].first_waiter,
            participants_.begin() + sync_points_[id].end};
  }

  [[nodiscard]] std::span<const Participant> participants(SyncPointId id) const {
    return {participants_.begin() + sync_points_[id].first_arrival,
            participants_.begin() + sync_points_[id].end};
  }
  /// It has no rank if nobody arrives.
  [[nodiscard]] Participant last_arrival(SyncPointId id) const {
    return arrivals(id).empty() ? Participant{} : participants_[sync_points_[id].last_arrival];
  }

 private:
  MemberId self_;
  Table<SyncPointId, SyncPoint> sync_points_;
  std::vector<Participant> participants_;
};

}  // namespace hetscope
