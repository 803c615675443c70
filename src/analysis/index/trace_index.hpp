#pragma once

#include <array>
#include <cstdint>
#include <unordered_set>
#include <vector>
#include "analysis/index/rank.hpp"

namespace hetscope {

/// A device's timeline, over all ranks that share it. It is empty unless this member holds those.
struct DeviceLoad {
  std::vector<const Rank*> ranks;
  std::vector<TaskRef> tasks;  ///< by start; no markers
  IntervalSet busy;
  IntervalSet compute;

  /// `compute` without the communication kernels.
  [[nodiscard]] IntervalSet computing() const;
};

/// The entries for time that no code is to blame for.
struct NamedPaths {
  PathId launch_latency;
  PathId dependency;
  PathId profiler;
  PathId unexplained;
  PathId absent_rank;
  PathId earlier_work;

  /// Also where it lies within a range.
  [[nodiscard]] bool is_profiler(const CallTree& paths, PathId path) const {
    return &paths.frame(path) == &paths.frame(profiler);
  }
  [[nodiscard]] bool includes(PathId path) const {
    return std::ranges::count(
               std::array{launch_latency, dependency, profiler, unexplained, absent_rank, earlier_work},
               path) > 0;
  }
};

/// The read-only view of a Trace on which every analysis works. All members of a group run each analysis
/// together, over their own ranks, and all get the result for the whole.
struct TraceIndex {
  /// Adds the paths that only analysis knows of to `source`, and counts what it infers there.
  TraceIndex(Trace& source, RankDirectory all_ranks, SyncPoints matched);
  TraceIndex(const TraceIndex&) = delete;
  TraceIndex& operator=(const TraceIndex&) = delete;

  /// One of this member's.
  [[nodiscard]] const Rank& rank(RankId id) const { return ranks[directory[id].index]; }

  const Trace& trace;
  AnalysisGroup group;
  RankDirectory directory;
  NamedPaths named;
  PathId unsampled;
  Interval window = never;
  std::vector<Rank> ranks;  ///< this member's
  Table<DeviceId, DeviceLoad> devices;
  std::vector<DeviceId> own_devices;
  SyncPoints sync_points;
};

}  // namespace hetscope
