#include "analysis/graph/gains.hpp"

namespace hetscope {

Gains::Gains(const Graph& graph, std::size_t paths, std::span<const Change> changes,
             std::span<const Cut> common, bool is_whole_run)
    : graph_(graph),
      pools_(graph.pools()),
      costs_(paths * activity_count),
      is_whole_run_(is_whole_run),
      sums_(2 * key_count()) {
  std::vector<Shares::Row> rows;
  std::vector<double> shares(costs_);
  for (ChangeIndex change = 0; change < changes.size(); ++change) {
    const std::array lists{std::span<const Cut>{changes[change].cuts}, common};
    for (const auto& [path, activity, share] : lists | std::views::join) {
      double& all = shares[key_of(path, activity)];
      all = 1 - (1 - all) * (1 - share);
    }
    for (const Cut& cut : lists | std::views::join) {
      const std::size_t key = key_of(cut.path, cut.activity);
      if (shares[key] != 0)
        rows.push_back({static_cast<std::uint32_t>(key), change, std::exchange(shares[key], 0)});
    }
  }
  shares_ = {rows, key_count()};
  if (pools_.all().empty()) return;
  add_pools(changes.size(), rows);
  shares_ = {rows, key_count()};
}

void Gains::add_pools(std::size_t changes, std::vector<Shares::Row>& rows) const {
  std::vector<Duration> gained(changes);
  for (auto key = static_cast<std::uint32_t>(costs_); const Pool& pool : pools_.all()) {
    for (const auto& [cost, time] : pool.costs) {
      for (const Shares::Row& row : of(cost.first, cost.second))
        gained[row.change] += share_of(time, row.share);
    }
    for (ChangeIndex change = 0; change < changes; ++change) {
      if (gained[change] != Duration{})
        rows.push_back({key, change, ratio(std::exchange(gained[change], {}), pool.time)});
    }
    ++key;
  }
}

void Gains::subtract(NodeId id, std::span<Duration> times) {
  if (shares_.empty()) return;
  graph_.visit_pieces(id, [&](const Piece& piece) {
    const std::size_t key = key_of(piece);
    if ((!piece.is_steady && !is_whole_run_) || shares_[key].empty()) return;
    const std::size_t place = 2 * key + (piece.is_steady ? 1 : 0);
    if (sums_[place] == Duration{}) summed_.push_back(place);
    sums_[place] += piece.time.length();
  });
  for (const std::size_t place : summed_) {
    const Duration time = std::exchange(sums_[place], {});
    for (const Shares::Row& row : shares_[place / 2]) times[row.change] -= share_of(time, row.share);
  }
  summed_.clear();
}

void Gains::add_to_costs(std::size_t key, Duration time, TimeByCost& costs) const {
  if (key < costs_) {
    costs[{PathId{key / activity_count}, static_cast<Activity>(key % activity_count)}] += time;
    return;
  }
  const Pool& pool = pools_.all()[key - costs_];
  for (const auto& [cost, own] : pool.costs) costs[cost] += scaled(own, ratio(time, pool.time));
}

}  // namespace hetscope
