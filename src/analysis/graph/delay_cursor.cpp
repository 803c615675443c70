#include "analysis/graph/delay_cursor.hpp"

#include "base/sort_runs.hpp"

namespace hetscope {

DelayCursor::DelayCursor(const Graph& graph, std::span<const Change> changes)
    : graph_(graph), ranks_(graph.rank_count(), {.sums = std::vector<Duration>(changes.size())}) {
  std::map<const void*, std::uint32_t> lists;
  std::vector<Shares::Row> of_nodes;
  std::vector<Shares::Row> of_ranks;
  for (ChangeIndex change = 0; change < changes.size(); ++change) {
    for (const Delays& delays : changes[change].delays) {
      if (delays.of_nodes.empty()) continue;
      const auto [list, is_new] = lists.try_emplace(delays.of_nodes.data(), lists.size());
      (delays.holds_rank ? of_ranks : of_nodes).push_back({list->second, change, delays.share});
      if (!is_new) continue;
      for (const auto& [node, delay] : delays.of_nodes)
        ranks_[graph[node].rank].entries.push_back({graph[node].time, delay, node, list->second});
    }
  }
  for (OfRank& rank : ranks_) sort_runs(rank.entries, {}, &Entry::time);
  of_nodes_ = {of_nodes, lists.size()};
  of_ranks_ = {of_ranks, lists.size()};
  holds_ranks_ = !of_ranks.empty();
}

std::span<const Duration> DelayCursor::move_to(const Node& node) {
  OfRank& rank = ranks_[node.rank];
  const auto add = [&](const Entry& entry, int sign) {
    for (const Shares::Row& row : of_ranks_[entry.list])
      rank.sums[row.change] += sign * share_of(entry.delay, row.share);
  };
  while (rank.passed < rank.entries.size() && rank.entries[rank.passed].time <= node.time)
    add(rank.entries[rank.passed++], 1);
  while (rank.passed > 0 && rank.entries[rank.passed - 1].time > node.time)
    add(rank.entries[--rank.passed], -1);
  return rank.sums;
}

void DelayCursor::add_own(NodeId id, std::span<Duration> times) const {
  if (of_nodes_.empty()) return;
  const OfRank& rank = ranks_[graph_[id].rank];
  for (const Entry& entry : std::span{rank.entries}.first(rank.passed) | std::views::reverse) {
    if (entry.time != graph_[id].time) return;
    if (entry.node != id) continue;
    for (const Shares::Row& row : of_nodes_[entry.list])
      times[row.change] += share_of(entry.delay, row.share);
  }
}

}  // namespace hetscope
