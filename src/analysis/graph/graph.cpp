#include "analysis/graph/graph.hpp"

namespace hetscope {

void Graph::set_preemption_apart(const TraceIndex& run) {
  for (PackedPiece& piece : pieces_) {
    if (piece.is_steady && piece.use == CpuUse::preempted) piece.activity = Activity::preempted;
  }
  find_pools(run);
}

void Graph::find_pools(const TraceIndex& run) {
  pools_ = {};
  if (!std::ranges::all_of(run.ranks, &PoolKinds::empty, &Rank::pools)) {
    visit_pieces([&](const Piece& piece) {
      if (piece.pool != PoolId::none) pools_.add(piece, run.ranks[piece.rank].pools);
    });
  }
  pools_.merge_alike(run.group);
}

/// Marks the critical path and assigns the slots, in one pass backwards. As a compiler allots registers, a
/// node takes a slot at its last use and frees it where it gets its time. So a replay needs only as many as
/// there are edges open at once.
void Graph::finish_nodes() {
  for (const NodeId last : segments_ | std::views::keys) nodes_[last].is_critical = true;
  std::vector<SlotId> free;
  const auto use = [&](NodeId id) {
    SlotId& slot = nodes_[id].slot;
    if (slot) return;
    if (free.empty()) free.emplace_back(slot_count_++);
    slot = free.back();
    free.pop_back();
  };
  const auto define = [&](NodeId id) {
    use(id);
    free.push_back(nodes_[id].slot);
  };
  use(origin);
  sweep_back(
      [&](NodeId id) {
        if (!nodes_[id].binding_predecessor) return;
        if (nodes_[id].is_critical) nodes_[nodes_[id].binding_predecessor].is_critical = true;
        define(id);
        use(nodes_[id].binding_predecessor);
        for (const Slack& edge : slack(id)) use(edge.from);
      },
      [&](const Boundary::Crossing& crossing) {
        std::ranges::for_each(boundary_.nodes_of(crossing), use);
        if (!crossing.is_outward) std::ranges::for_each(boundary_.nodes_of(crossing), define);
      });
}

NodeId Graph::at_or_after(std::uint32_t rank, ThreadId thread, Time time) const {
  return ranks_[rank].threads[thread].at_or_after({time, ThreadNodes::Phase::after_wait});
}

Site Graph::site_of(const Node& node) const {
  const NodeId id{static_cast<std::size_t>(&node - &nodes_[origin])};
  const Site owner = owner_of(id, node, ranks_);
  if (!owner.task) return owner.thread ? owner : Site{};
  const auto [begin, end] = ranks_[owner.rank].tasks[owner.task];
  return id == end && id != begin ? owner : Site{};
}

NodeId Graph::arrival_of(std::uint32_t rank, const Participant& participant) const {
  const RankNodes& nodes = ranks_[rank];
  return participant.kernel ? nodes.tasks[participant.kernel].begin
                            : nodes.threads[participant.thread].at_or_before(participant.time.begin);
}

}  // namespace hetscope
