#pragma once

#include <span>
#include <vector>

#include "analysis/graph/node.hpp"
#include "parallel/analysis_group.hpp"

namespace hetscope {

/// A node of any member's part of the graph.
struct Address {
  MemberId member;
  NodeId node;
};

/// Where a member's part of the graph meets the others. A node of theirs that one of ours depends on has a
/// ghost node here, which has its time but no binding predecessor and no pieces.
struct Boundary {
  struct Ghost {
    NodeId node;
    Address original;
  };

  /// A message that each pass over the graph exchanges at the same point.
  struct Crossing {
    std::uint32_t position = 0;  ///< in the order of the nodes
    MemberId peer;
    bool is_outward = false;
    std::uint32_t first_node = 0;
    std::uint32_t node_count = 0;
  };

  [[nodiscard]] Address address_of(NodeId id) const {
    const auto found = std::ranges::lower_bound(ghosts, id, {}, &Ghost::node);
    return found != ghosts.end() && found->node == id ? found->original : Address{group.self(), id};
  }

  void add_crossing(std::size_t position, MemberId peer, bool is_outward, std::span<const NodeId> nodes) {
    if (nodes.empty()) return;
    crossings.push_back({static_cast<std::uint32_t>(position), peer, is_outward,
                         static_cast<std::uint32_t>(crossing_nodes.size()),
                         static_cast<std::uint32_t>(nodes.size())});
    crossing_nodes.insert(crossing_nodes.end(), nodes.begin(), nodes.end());
  }
  /// Ours that the peer has ghost nodes for, or our ghost nodes.
  [[nodiscard]] std::span<const NodeId> nodes_of(const Crossing& crossing) const {
    return std::span{crossing_nodes}.subspan(crossing.first_node, crossing.node_count);
  }

  /// Follows a chain of nodes from member to member. `walk(node, state)` goes on from one of ours, and
  /// returns the ghost node at which it stops, or none at the chain's end.
  template <class State, class Walk>
  void follow(NodeId start, State state, const Walk& walk) const {
    for (std::pair token{address_of(start), state}; token.first.node;) {
      const MemberId member = token.first.member;
      if (member == group.self()) token.first = address_of(walk(token.first.node, token.second));
      group.broadcast(member, token);
    }
  }

  AnalysisGroup group;
  std::vector<Ghost> ghosts;  ///< by their nodes
  std::vector<Crossing> crossings;
  std::vector<NodeId> crossing_nodes;
};

}  // namespace hetscope
