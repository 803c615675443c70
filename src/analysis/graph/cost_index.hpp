#pragma once

#include <cstdint>
#include <vector>

#include "base/time.hpp"
#include "trace/call_tree.hpp"

namespace hetscope {

using NodeId = Id<struct NodeTag>;
enum class Activity : std::uint8_t;
class Graph;

/// The time that each activity on each call path takes before each node. So a replay reads only the costs
/// that it changes.
class CostIndex {
 public:
  CostIndex() = default;
  CostIndex(const Graph& graph, std::size_t paths);

  /// Calls `visit(node, time)`.
  template <class Visit>
  void visit(PathId path, Activity activity, bool only_steady, const Visit& visit) const {
    const std::uint32_t end = firsts_[key_of(path, activity, true) + 1];
    for (std::uint32_t i = firsts_[key_of(path, activity, only_steady)]; i < end; ++i)
      visit(nodes_[i], times_[i]);
  }

 private:
  /// A cost's steady entries follow its others.
  static std::size_t key_of(PathId path, Activity activity, bool is_steady);

  std::vector<std::uint32_t> firsts_;
  std::vector<NodeId> nodes_;
  std::vector<Duration> times_;
};

}  // namespace hetscope
