#pragma once

#include "analysis/graph/graph.hpp"

namespace hetscope {

/// A dependency, before it is known whether it held its node.
struct Link {
  enum class Kind : std::uint8_t {
    work,    ///< along a thread or through a task; the only link into its node
    launch,  ///< from a launch to its task
    queue,   ///< from a task to one that follows it
    other,
    dropped,
  };

  NodeId from;
  NodeId to;
  Kind kind = Kind::other;
};

/// Returns the nodes with causes before effects, in one window of time after the other. Wrong clocks and
/// wrong guesses can close a circle: then the earliest node that is stuck loses its unresolved links, all of
/// which come from its future. Fills the boundary's crossings.
std::vector<NodeId> order_nodes(const Table<NodeId, Node>& nodes, std::span<Link> links,
                                const TraceIndex& run, Boundary& boundary, Health& health);

}  // namespace hetscope
