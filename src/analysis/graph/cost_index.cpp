#include "analysis/graph/cost_index.hpp"

#include <numeric>
#include <utility>

#include "analysis/graph/graph.hpp"

namespace hetscope {

std::size_t CostIndex::key_of(PathId path, Activity activity, bool is_steady) {
  return 2 * (path.index() * activity_count + static_cast<std::size_t>(activity)) + (is_steady ? 1 : 0);
}

CostIndex::CostIndex(const Graph& graph, std::size_t paths) : firsts_(2 * paths * activity_count + 2) {
  const auto for_each_piece = [&](const auto& take) {
    std::vector<NodeId> last(firsts_.size());
    for (std::size_t index = 0; index < graph.size(); ++index) {
      const NodeId node{index};
      for (const Piece& piece : graph.pieces(node)) {
        if (piece.pool != PoolId::none) continue;
        const std::size_t key = key_of(piece.path, piece.activity, piece.is_steady);
        take(key, std::exchange(last[key], node) != node, node, piece.time.length());
      }
    }
  };
  // A counting sort. While it fills them, a key's end stands in the place of the next one's beginning.
  for_each_piece([&](std::size_t key, bool is_new, NodeId, Duration) { firsts_[key + 2] += is_new ? 1 : 0; });
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  nodes_.resize(firsts_.back());
  times_.resize(firsts_.back());
  for_each_piece([&](std::size_t key, bool is_new, NodeId node, Duration time) {
    const std::uint32_t end = firsts_[key + 1] += is_new ? 1 : 0;
    nodes_[end - 1] = node;
    times_[end - 1] += time;
  });
  add_pools(graph);
}

void CostIndex::add_pools(const Graph& graph) {
  std::map<std::tuple<std::uint32_t, PoolId, bool>, Pool> pools;
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const NodeId node{index};
    for (const Piece& piece : graph.pieces(node)) {
      if (piece.pool == PoolId::none) continue;
      Pool& pool = pools[{piece.rank, piece.pool, piece.is_steady}];
      pool.is_steady = piece.is_steady;
      pool.time += piece.time.length();
      pool.costs[{piece.path, piece.activity}] += piece.time.length();
      if (pool.nodes.empty() || pool.nodes.back().first != node) pool.nodes.emplace_back(node, Duration{});
      pool.nodes.back().second += piece.time.length();
    }
  }
  for (auto& [key, pool] : pools) pools_.push_back(std::move(pool));
}

}  // namespace hetscope
