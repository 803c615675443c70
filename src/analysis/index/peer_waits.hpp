#pragma once

#include "analysis/index/rank.hpp"

namespace hetscope {

/// Fills the `dependencies` and `peer_waits` of this member's ranks.
void find_peer_waits(const SyncPoints& sync_points, const RankDirectory& directory, const CallTree& paths,
                     std::span<Rank> ranks);

}  // namespace hetscope
