#include "analysis/graph/rank_nodes.hpp"

#include "base/search.hpp"

namespace hetscope {

NodeId ThreadNodes::at_or_before(Time time) const {
  std::size_t after = count_leading(std::span{times}, [&](Time own) { return own <= time; });
  if (after > 0 && times[after - 1] == time && phases[after - 1] > Phase::plain) --after;
  return after == 0 ? NodeId{} : NodeId{first.index() + after - 1};
}

NodeId ThreadNodes::at_or_after(Point point) const {
  if (times.empty()) return {};
  std::size_t index = count_leading(std::span{times}, [&](Time own) { return own < point.first; });
  while (index < times.size() && Point{times[index], phases[index]} < point) ++index;
  return NodeId{first.index() + std::min(index, times.size() - 1)};
}

Site owner_of(NodeId id, const Node& node, std::span<const RankNodes> ranks) {
  if (node.rank == Node::no_rank) return {node.rank};
  const RankNodes& rank = ranks[node.rank];
  const std::size_t thread = count_leading(std::span{rank.threads}, [&](const ThreadNodes& own) {
    return own.first.index() + own.times.size() <= id.index();
  });
  if (thread < rank.threads.size()) return {node.rank, ThreadId{thread}};
  const std::size_t task = count_leading(std::span{rank.tasks}, [&](TaskNodes own) { return own.end < id; });
  return {node.rank, {}, task < rank.tasks.size() ? TaskId{task} : TaskId{}};
}

}  // namespace hetscope
