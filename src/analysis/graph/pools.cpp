#include "analysis/graph/pools.hpp"

#include <cmath>
#include <ranges>

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

/// All pools of one kind that have samples.
struct KindTotal {
  Pool sum;
  Duration::rep count = 0;

  HETSCOPE_FIELDS(KindTotal, sum, count)
};

/// Whether it takes as long as the others, and its samples could have come from their mix.
bool is_typical(const Pool& pool, const KindTotal& total, Duration sample_period) {
  if (std::abs(ratio(pool.time * total.count, total.sum.time) - 1) > thresholds::like_pool_times)
    return false;
  const double samples = ratio(pool.time, sample_period);
  return std::ranges::all_of(total.sum.costs, [&](const auto& cost) {
    const auto own = pool.costs.find(cost.first);
    const double share = ratio(cost.second, total.sum.time);
    const double difference = std::abs((own == pool.costs.end() ? 0 : ratio(own->second, pool.time)) - share);
    const double error = std::sqrt(share * (1 - share) / samples);
    return difference <=
           std::max(thresholds::like_pool_errors * error + 1 / samples, thresholds::like_pool_shares);
  });
}

}  // namespace

void Pools::add(const Piece& piece, const PoolKinds& kinds) {
  if (indices_.size() <= piece.rank) indices_.resize(piece.rank + 1);
  std::vector<std::uint32_t>& own = indices_[piece.rank];
  while (own.size() <= place_of(piece)) {
    own.push_back(static_cast<std::uint32_t>(pools_.size()));
    pools_.emplace_back();
    sources_.emplace_back();
  }
  Pool& pool = pools_[index_of(piece)];
  if (pool.costs.empty()) sources_[index_of(piece)] = {kinds[piece.pool], piece.is_steady};
  pool.time += piece.time.length();
  pool.costs[{piece.path, piece.activity}] += piece.time.length();
}

void Pools::merge_alike(const AnalysisGroup& group) {
  using Key = std::pair<PoolKind, bool>;
  const std::vector<Source> sources = std::exchange(sources_, {});
  const auto key_of = [&](std::size_t pool) {
    return Key{sources[pool].entry.kind, sources[pool].is_steady};
  };
  std::map<Key, KindTotal> totals;
  for (std::size_t i = 0; i < pools_.size(); ++i) {
    // Nothing says that two threads without calls run the same code.
    const Surroundings& around = sources[i].entry.kind.surroundings;
    if (sources[i].entry.has_samples && (around.before || around.after || around.range))
      add_to(totals[key_of(i)], {pools_[i], 1});
  }
  group.sum(totals);

  std::vector<std::uint32_t> new_indices;
  std::map<Key, std::uint32_t> merged;
  for (std::size_t i = 0; Pool & pool : std::exchange(pools_, {})) {
    const Key key = key_of(i);
    const bool has_samples = sources[i++].entry.has_samples;
    const auto total = totals.find(key);
    const bool joins =
        total != totals.end() && (!has_samples || is_typical(pool, total->second, key.first.sample_period));
    const auto next = static_cast<std::uint32_t>(pools_.size());
    new_indices.push_back(joins ? merged.try_emplace(key, next).first->second : next);
    if (new_indices.back() == next) pools_.push_back(joins ? total->second.sum : std::move(pool));
  }
  for (std::uint32_t& index : indices_ | std::views::join) index = new_indices[index];
}

}  // namespace hetscope
