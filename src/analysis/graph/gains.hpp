#pragma once

#include "analysis/graph/change.hpp"
#include "analysis/graph/shares.hpp"

namespace hetscope {

/// What the cuts of several changes take off the pieces of a graph.
class Gains {
 public:
  /// Each change gets the `common` cuts too. Unless `is_whole_run`, only the steady state gains.
  Gains(const Graph& graph, std::size_t paths, std::span<const Change> changes, std::span<const Cut> common,
        bool is_whole_run);

  /// Takes what the node's pieces gain off each change's time.
  void subtract(NodeId id, std::span<Duration> times);

  [[nodiscard]] std::span<const Shares::Row> of(PathId path, Activity activity) const {
    return shares_[key_of(path, activity)];
  }

  /// A piece's time counts for its pool if it has one, and else for its cost. Each of those has a number.
  [[nodiscard]] std::size_t key_of(const Piece& piece) const {
    return piece.pool == PoolId::none ? key_of(piece.path, piece.activity) : costs_ + pools_.index_of(piece);
  }
  [[nodiscard]] std::size_t key_count() const { return costs_ + pools_.all().size(); }
  /// Shares a key's time out among its costs.
  void add_to_costs(std::size_t key, Duration time, TimeByCost& costs) const;

 private:
  static std::size_t key_of(PathId path, Activity activity) {
    return path.index() * activity_count + static_cast<std::size_t>(activity);
  }
  void add_pools(std::size_t changes, std::vector<Shares::Row>& rows) const;

  const Graph& graph_;
  const Pools& pools_;
  std::size_t costs_;
  bool is_whole_run_;
  Shares shares_;
  // A node's time for each key, outside the steady state and inside, so that each gain is rounded once.
  std::vector<Duration> sums_;
  std::vector<std::size_t> summed_;
};

}  // namespace hetscope
