#include "analysis/graph/replayed_paths.hpp"

#include <bit>

namespace hetscope {
namespace {

class PathTracer {
 public:
  PathTracer(const Graph& graph, const Gains& gains, Bindings bindings, bool is_whole_run)
      : graph_(graph),
        gains_(gains),
        bindings_(std::move(bindings)),
        is_whole_run_(is_whole_run),
        passing_(graph.slot_count()),
        sums_(gains.key_count()) {
    for (ChangeSet change = 1; const Address end : bindings_.ends) {
      if (end.node && end.member == graph.boundary().group.self()) ending_[end.node] |= change;
      change <<= 1U;
    }
  }

  std::vector<TimeByCost> trace() && {
    graph_.sweep_back([&](NodeId id) { visit(id); }, [&](const Boundary::Crossing& own) { cross(own); });
    std::vector<TimeByCost> costs(bindings_.ends.size());
    for (std::size_t key = 0; key < sums_.size(); ++key) {
      sums_[key].settle();
      for (std::size_t change = 0; const Duration time : sums_[key].by_change) {
        if (time != Duration{}) gains_.add_to_costs(key, time, costs[change]);
        ++change;
      }
    }
    for (TimeByCost& own : costs) graph_.boundary().group.sum(own);
    return costs;
  }

 private:
  /// A cost is mostly on the paths of the same changes as the last time.
  struct Sum {
    ChangeSet changes = 0;
    Duration time{};  ///< of those, and not yet in `by_change`
    std::vector<Duration> by_change;

    void settle() {
      by_change.resize(std::max<std::size_t>(by_change.size(), std::bit_width(changes)));
      for (; changes != 0; changes &= changes - 1) by_change[std::countr_zero(changes)] += time;
      time = {};
    }
  };

  void visit(NodeId id) {
    const Node& node = graph_[id];
    if (!node.binding_predecessor) return;
    ChangeSet here = std::exchange(passing_[node.slot], 0);
    if (node.holds_end || node.holds_steady_end) {
      if (const auto found = ending_.find(id); found != ending_.end()) here |= found->second;
    }
    ChangeSet bound = 0;
    for (const Slack& slack : graph_.slack(id) | std::views::reverse) {
      const ChangeSet taken = here & bindings_.overtaken.back();
      bindings_.overtaken.pop_back();
      here &= ~taken;
      (slack.from == node.binding_predecessor ? bound : passing_[graph_[slack.from].slot]) |= taken;
    }
    bound |= here;
    if (bound == 0) return;
    passing_[graph_[node.binding_predecessor].slot] |= bound;
    graph_.visit_pieces(id, [&](const Piece& piece) {
      if (!piece.is_steady && !is_whole_run_) return;
      Sum& sum = sums_[gains_.key_of(piece)];
      if (sum.changes != bound) sum.settle();
      sum.changes = bound;
      sum.time += piece.time.length();
    });
  }

  /// The paths go back the way that the times came.
  void cross(const Boundary::Crossing& crossing) {
    const Boundary& boundary = graph_.boundary();
    std::vector<ChangeSet> sets;
    if (crossing.is_outward) {
      sets = boundary.group.receive<std::vector<ChangeSet>>(crossing.peer);
      for (auto set = sets.begin(); const NodeId id : boundary.nodes_of(crossing))
        passing_[graph_[id].slot] |= *set++;
      return;
    }
    for (const NodeId id : boundary.nodes_of(crossing))
      sets.push_back(std::exchange(passing_[graph_[id].slot], 0));
    boundary.group.send(crossing.peer, sets);
  }

  const Graph& graph_;
  const Gains& gains_;
  Bindings bindings_;
  bool is_whole_run_;
  std::map<NodeId, ChangeSet> ending_;
  Table<SlotId, ChangeSet> passing_;  // the changes whose paths lead to the slot's node
  std::vector<Sum> sums_;             // by the keys of Gains
};

}  // namespace

std::vector<TimeByCost> trace_replayed_paths(const Graph& graph, const Gains& gains, Bindings bindings,
                                             bool is_whole_run) {
  return PathTracer{graph, gains, std::move(bindings), is_whole_run}.trace();
}

}  // namespace hetscope
