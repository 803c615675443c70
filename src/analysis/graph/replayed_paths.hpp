#pragma once

#include "analysis/graph/gains.hpp"

namespace hetscope {

/// A bit for each of a replay's first changes.
using ChangeSet = std::uint32_t;

/// What a replay notes of its first changes, to find their critical paths.
struct Bindings {
  std::vector<Address> ends;  ///< for each change, the node with which its scope ends, if any
  /// For each slack edge in the order of the pass, the changes in which it was ready later than the node's
  /// earlier edges.
  std::vector<ChangeSet> overtaken;
};

/// Follows all those paths back at once, and sums the pieces on each, as they were before the change.
std::vector<TimeByCost> trace_replayed_paths(const Graph& graph, const Gains& gains, Bindings bindings,
                                             bool is_whole_run);

}  // namespace hetscope
