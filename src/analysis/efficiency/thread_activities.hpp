#pragma once

#include <map>
#include <vector>

#include "analysis/blame/blame.hpp"
#include "analysis/efficiency/late_starts.hpp"
#include "analysis/efficiency/shared_work.hpp"
#include "analysis/index/lanes.hpp"

namespace hetscope::cycles {

/// Where a process has more threads than processors, the earlier of these get one.
enum class State : std::uint8_t {
  works,
  awaits_device,
  communicates,
  calls_device,
  sets_mpi_up,
  calls_threads,  ///< the last that occupies a processor
  awaits_rank,
  locked_out,
  untraced,
};

/// What a thread does. A thread that waits for work, or for the rest of its team, does nothing.
struct ThreadActivity {
  Interval time;
  PathId path;  ///< while it awaits a rank, the code that it waits for
  State state = State::works;
  Use use = Use::work;

  [[nodiscard]] bool occupies() const { return state <= State::calls_threads; }
};

/// A receiver that is there before its sender goes on waiting while the message is under way.
inline Interval flight_after(const PeerWait& late_sender, const SyncPoints& sync_points) {
  return {late_sender.time.end, sync_points.waiters(late_sender.sync_point).front().time.end};
}

/// Describes the threads of each rank.
class ThreadActivities {
 public:
  ThreadActivities(const TraceIndex& run, const Graph& graph, const SharedWork& shared,
                   const IntervalSet& scope);

  /// Sorted by their begin. Without `has_paths`, work that goes on is one row, whatever its call paths.
  [[nodiscard]] std::vector<ThreadActivity> of(const Rank& rank, bool has_paths) const;

 private:
  enum class Role : std::uint8_t { none, sets_up, communicates };

  void find_roles();
  void add_rank_wait(const BlameRecord& record);
  [[nodiscard]] Use use_of_wait(const BlameRecord& record) const;
  [[nodiscard]] bool takes_part(const Rank& rank, const Slice& slice) const;
  [[nodiscard]] std::optional<ThreadActivity> describe(const Rank& rank, const Slice& slice) const;
  [[nodiscard]] Table<ThreadId, std::vector<ThreadActivity>> device_waits(const Rank& rank) const;
  [[nodiscard]] Table<ThreadId, std::vector<ThreadActivity>> wake_ups(const Rank& rank) const;
  void add_timeline(const Rank& rank, ThreadId thread, bool has_paths, Lane<ThreadActivity>& lane) const;
  [[nodiscard]] std::vector<ThreadActivity> waits_of(Site waiter) const;

  const TraceIndex& run_;
  const SharedWork& shared_;
  LateStarts late_starts_;
  Table<PathId, Role> roles_;
  std::map<Site, std::vector<ThreadActivity>> rank_waits_;  // those of kernels under their rank alone
};

}  // namespace hetscope::cycles
