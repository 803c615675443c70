#pragma once

#include "analysis/sync/sync_points.hpp"

namespace hetscope {

/// Moves the clocks of devices, then those of ranks, as little as it takes for causes to precede their
/// effects. Each clock moves as a whole, so no duration changes.
/// Returns what match_partners gives for the repaired trace.
SyncPoints repair_clocks(Trace& trace, const RankDirectory& directory);

}  // namespace hetscope
