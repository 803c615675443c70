#pragma once

#include "analysis/index/rank.hpp"

namespace hetscope {

/// For each call, when its thread began to wait for what it completes: at its own begin, or at the first of
/// the failed tests that lead up to it with no work between them.
Table<CallId, Time> find_wait_begins(const Rank& rank);

/// Fills the `dependencies` and `peer_waits` of this member's ranks.
void find_peer_waits(const SyncPoints& sync_points, const RankDirectory& directory, const CallTree& paths,
                     std::span<Rank> ranks);

}  // namespace hetscope
