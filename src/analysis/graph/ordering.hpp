#pragma once

#include "analysis/graph/boundary.hpp"
#include "analysis/graph/links.hpp"

namespace hetscope {

/// Goes forward through the run in windows of time, and returns the nodes with causes before effects. Wrong
/// clocks and wrong guesses can close a circle: then the earliest node that is stuck loses its unresolved
/// links, all of which come from its future. Fills the boundary's crossings.
std::vector<NodeId> order_nodes(const Table<NodeId, Node>& nodes, Links& links, const TraceIndex& run,
                                Boundary& boundary, Health& health);

}  // namespace hetscope
