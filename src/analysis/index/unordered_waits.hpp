#pragma once

#include "analysis/index/rank.hpp"

namespace hetscope {

/// A timer or the world outside sets the pace of some threads, such as a logger or a server. A replay cannot
/// move those, so an edge from one would hold its waiter to the times of the run. This finds the waits for
/// them that would come at other times in a faster run, and clears their `keeps_order`. A periodic thread
/// that has no other waiters becomes a bystander, which is parked while it sleeps. Nor does the join of a
/// thread that works until it is told to stop keep its order.
void find_unordered_waits(const SyncPoints& sync_points, const CallTree& paths, Rank& rank, Health& health);

}  // namespace hetscope
