#pragma once

#include <map>
#include <vector>

#include "analysis/efficiency/meetings.hpp"
#include "analysis/graph/graph.hpp"

namespace hetscope::rules {

/// How to even out the waits on one path: work moves between those that meet, so that all come at their mean
/// time. No more moves than the last one has beyond their mean work, so a late start is no imbalance.
struct Imbalance {
  Duration excess{};                                ///< the work that the last ones give up, over all members
  std::vector<std::pair<NodeId, Duration>> delays;  ///< of this member's nodes
};

/// By the path of the wait. All members have the same paths, and each of those has an excess.
using Imbalances = std::map<PathId, Imbalance>;

Imbalances find_imbalances(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                           const Meetings& meetings, WaitKind kind);

}  // namespace hetscope::rules
