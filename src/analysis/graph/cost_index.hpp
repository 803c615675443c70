#pragma once

#include <cstdint>
#include <map>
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

  /// Sampled stretches, each of which a replay gives the same mix of costs. Their pieces lie where chance put
  /// them, so threads that do the same would otherwise gain at different times, and their team nothing.
  struct Pool {
    bool is_steady = false;
    Duration time{};
    std::map<std::pair<PathId, Activity>, Duration> costs;
    std::vector<std::pair<NodeId, Duration>> nodes;
  };
  [[nodiscard]] const std::vector<Pool>& pools() const { return pools_; }

  /// Calls `visit(node, time)`, for the time outside the pools.
  template <class Visit>
  void visit(PathId path, Activity activity, bool only_steady, const Visit& visit) const {
    const std::uint32_t end = firsts_[key_of(path, activity, true) + 1];
    for (std::uint32_t i = firsts_[key_of(path, activity, only_steady)]; i < end; ++i)
      visit(nodes_[i], times_[i]);
  }

 private:
  /// A cost's steady entries follow its others.
  static std::size_t key_of(PathId path, Activity activity, bool is_steady);

  void add_pools(const Graph& graph);

  std::vector<Pool> pools_;
  std::vector<std::uint32_t> firsts_;
  std::vector<NodeId> nodes_;
  std::vector<Duration> times_;
};

}  // namespace hetscope
