#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/graph/node.hpp"

namespace hetscope {

/// A time for some activities on some call paths.
using TimeByCost = std::map<std::pair<PathId, Activity>, Duration>;

/// Sampled stretches, each of which a replay gives the same mix of costs. Their pieces lie where chance put
/// them, so threads that do the same would otherwise gain at different times, and their team nothing.
struct Pool {
  bool is_steady = false;
  Duration time{};
  TimeByCost costs;
};

/// The pools of a member's ranks. What lies in the steady state is a pool apart from the rest.
class Pools {
 public:
  void add(const Piece& piece) {
    if (piece.pool == PoolId::none) return;
    if (indices_.size() <= piece.rank) indices_.resize(piece.rank + 1);
    std::vector<std::uint32_t>& own = indices_[piece.rank];
    while (own.size() <= place_of(piece)) {
      own.push_back(static_cast<std::uint32_t>(pools_.size()));
      pools_.emplace_back();
    }
    Pool& pool = pools_[index_of(piece)];
    pool.is_steady = piece.is_steady;
    pool.time += piece.time.length();
    pool.costs[{piece.path, piece.activity}] += piece.time.length();
  }

  [[nodiscard]] std::span<const Pool> all() const { return pools_; }
  /// Of a piece that has a pool.
  [[nodiscard]] std::size_t index_of(const Piece& piece) const {
    return indices_[piece.rank][place_of(piece)];
  }

 private:
  static std::size_t place_of(const Piece& piece) {
    return 2 * static_cast<std::size_t>(piece.pool) + (piece.is_steady ? 1 : 0);
  }

  std::vector<Pool> pools_;
  std::vector<std::vector<std::uint32_t>> indices_;  // by rank and place
};

}  // namespace hetscope
