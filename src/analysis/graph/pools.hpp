#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/graph/node.hpp"
#include "analysis/index/pool_kinds.hpp"
#include "parallel/analysis_group.hpp"

namespace hetscope {

/// A time for some activities on some call paths.
using TimeByCost = std::map<std::pair<PathId, Activity>, Duration>;

/// Sampled stretches, each of which a replay gives the same mix of costs. Their pieces lie where chance put
/// them, so threads that do the same would otherwise gain at different times, and their team nothing.
struct Pool {
  Duration time{};
  TimeByCost costs;

  HETSCOPE_FIELDS(Pool, time, costs)
};

/// The pools of a member's ranks. What lies in the steady state is a pool apart from the rest.
class Pools {
 public:
  /// `kinds` are those of the piece's rank.
  void add(const Piece& piece, const PoolKinds& kinds);
  /// Makes one pool of those that differ only by chance, over all threads and ranks. A team gains no more
  /// than its member that gains least, so the samples' error would otherwise lower every saving.
  void merge_alike(const AnalysisGroup& group);

  [[nodiscard]] std::span<const Pool> all() const { return pools_; }
  /// Of a piece that has a pool.
  [[nodiscard]] std::size_t index_of(const Piece& piece) const {
    return indices_[piece.rank][place_of(piece)];
  }

 private:
  struct Source {
    PoolKinds::Entry entry;
    bool is_steady = false;
  };

  static std::size_t place_of(const Piece& piece) {
    return 2 * static_cast<std::size_t>(piece.pool) + (piece.is_steady ? 1 : 0);
  }

  std::vector<Pool> pools_;
  std::vector<Source> sources_;                      // of each pool, until they are merged
  std::vector<std::vector<std::uint32_t>> indices_;  // by rank and place
};

}  // namespace hetscope
