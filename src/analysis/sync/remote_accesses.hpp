#pragma once

#include "analysis/sync/sync_points.hpp"

namespace hetscope {

/// Finds whom the calls of one-sided communication waited for: the holder of a lock, or a target that had to
/// call MPI for them to go on. No rule of MPI says so, but their times do.
void match_remote_accesses(const Trace& trace, const RankDirectory& directory, SyncPoints& sync_points);

}  // namespace hetscope
