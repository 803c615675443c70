#pragma once

#include "analysis/graph/change.hpp"
#include "analysis/graph/shares.hpp"

namespace hetscope {

/// Gives the delays of several changes, node by node. It walks along each rank's time, which costs little in
/// the graph's order.
class DelayCursor {
 public:
  DelayCursor(const Graph& graph, std::span<const Change> changes);

  [[nodiscard]] bool holds_ranks() const { return holds_ranks_; }
  /// For each change, the sum of the delays that hold the node's rank up to its time. It must have a rank.
  std::span<const Duration> move_to(const Node& node);
  /// Adds those of only the node that it was last moved to.
  void add_own(NodeId id, std::span<Duration> times) const;

 private:
  struct Entry {
    Time time;
    Duration delay;
    NodeId node;
    std::uint32_t list = 0;  ///< changes share their lists
  };
  struct OfRank {
    std::vector<Entry> entries;  ///< by time
    std::size_t passed = 0;
    std::vector<Duration> sums;
  };

  const Graph& graph_;
  std::vector<OfRank> ranks_;
  Shares of_nodes_;  // by list
  Shares of_ranks_;
  bool holds_ranks_ = false;
};

}  // namespace hetscope
