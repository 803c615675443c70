#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "analysis/graph/boundary.hpp"
#include "analysis/graph/pools.hpp"
#include "analysis/graph/rank_nodes.hpp"
#include "analysis/index/trace_index.hpp"
#include "analysis/steady/steady_state.hpp"

// The dependency graph of a run.
//
// A node is a moment: a thread launches a task or ends a wait, a task begins or ends, or a sync point
// completes. An edge says that one moment cannot come before another. Of the edges into a node, the one that
// was ready last is *binding*: it decided the node's time. The time since that predecessor is stored as
// *pieces*, each with a call path and an activity. The other edges are *slack*. They keep only the trace's
// typical lag, so that they can bind in a replay.
//
// Say a thread prepares from 0 to 10 us and launches a kernel, which runs from 12 to 50. The thread logs from
// 10 to 20, and then waits for the kernel:
//
//     node              time   binding predecessor   pieces                  slack from
//     A  launch          10    the run's start       prepare 0-10
//     B  wait begins     20    A                     log 10-20
//     C  kernel begins   12    A                     launch latency 10-12
//     D  kernel ends     50    C                     kernel 12-50
//     E  wait ends       50    D                                             B
//
// The critical path follows binding predecessors back from the end: E, D, C, A. Its pieces fill the 50 us
// exactly, and `log` is not among them.
//
// Each member of a group builds the nodes of its own ranks; boundary.hpp tells how the parts meet.
namespace hetscope {

/// Takes time off one activity on one call path.
struct Cut {
  PathId path;
  Activity activity;
  double share = 1;  ///< of its time that is gone; negative if it takes longer
};

/// A member's part of the dependency graph of a run, over all its threads, devices and ranks.
class Graph {
 public:
  /// Counts the edges that it infers, and those that contradict the clocks. `assumed` may replace the polling
  /// of each rank.
  Graph(const TraceIndex& run, const SteadyState& steady, Health& health,
        std::span<const Polling> assumed = {});

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] std::span<const Slack> slack(NodeId id) const {
    return {slack_.begin() + nodes_[id].first_slack,
            slack_.begin() + nodes_[NodeId{id.index() + 1}].first_slack};
  }
  [[nodiscard]] Duration lag_of(const Slack& slack, const Node& to) const {
    const Duration typical = slack.activity == Activity::latency ? typical_latency_ : typical_gap_;
    return std::min(slack.has_lag ? typical : Duration{}, to.time - nodes_[slack.from].time);
  }

  /// Calls `visit(piece)` for those that lead up to the node.
  template <class Visit>
  void visit_pieces(NodeId id, const Visit& visit) const {
    const std::span<const PackedPiece> all = pieces(id);
    if (all.empty()) return;
    const Node& node = nodes_[id];
    Time begin = nodes_[node.binding_predecessor].time;
    for (const PackedPiece& piece : all) visit(piece.unpacked(std::exchange(begin, piece.end), node));
  }
  /// The same for all nodes. A rank's pieces come together.
  template <class Visit>
  void visit_pieces(const Visit& visit) const {
    for (const NodeId id : ids_below<NodeId>(order_.size())) visit_pieces(id, visit);
  }

  [[nodiscard]] const Pools& pools() const { return pools_; }
  [[nodiscard]] const Boundary& boundary() const { return boundary_; }
  [[nodiscard]] std::size_t slot_count() const { return slot_count_; }
  [[nodiscard]] RankId id_of_rank(std::uint32_t rank) const { return ranks_[rank].id; }
  [[nodiscard]] std::size_t rank_count() const { return ranks_.size(); }

  /// Makes the steady state's preempted time an activity of its own.
  void set_preemption_apart(const TraceIndex& run);
  /// What every replay of the steady state takes away, and what that saves by itself.
  struct Baseline {
    std::vector<Cut> cuts;
    Duration saving{};
  };
  Baseline baseline;

  /// Every member has these two, or ghost nodes. They have no slack: the nodes that hold them say so.
  [[nodiscard]] NodeId end() const { return end_; }
  [[nodiscard]] NodeId steady_end() const { return steady_end_; }
  /// The thread's first node at or after `time`, or else its last. None if the thread has none.
  [[nodiscard]] NodeId at_or_after(std::uint32_t rank, ThreadId thread, Time time) const;
  [[nodiscard]] NodeId end_of(std::uint32_t rank, TaskId task) const { return ranks_[rank].tasks[task].end; }
  /// Where a participant of the rank with that index arrives at a sync point.
  [[nodiscard]] NodeId arrival_of(std::uint32_t rank, const Participant& participant) const;
  /// The thread that it is a node of, or the task that it ends; else neither.
  [[nodiscard]] Site site_of(const Node& node) const;
  [[nodiscard]] NodeId last_wait_in_turn(NodeId wait) const { return last_waits_in_turn_.at(wait); }
  [[nodiscard]] NodeId completion_of(SyncPointId sync_point) const { return sync_points_[sync_point]; }

  /// Calls `visit(node)` with causes before their effects, and `cross(crossing)` where members hand times on.
  template <class Visit, class Cross>
  void sweep(const Visit& visit, const Cross& cross) const {
    std::size_t done = 0;
    for (const Boundary::Crossing& crossing : boundary_.crossings) {
      while (done < crossing.position) visit(order_[done++]);
      cross(crossing);
    }
    while (done < order_.size()) visit(order_[done++]);
  }
  /// The same calls in reverse.
  template <class Visit, class Cross>
  void sweep_back(const Visit& visit, const Cross& cross) const {
    std::size_t left = order_.size();
    for (const Boundary::Crossing& crossing : boundary_.crossings | std::views::reverse) {
      while (left > crossing.position) visit(order_[--left]);
      cross(crossing);
    }
    while (left > 0) visit(order_[--left]);
  }

  /// Follows the chain of binding predecessors back from one of the two ends, and calls `visit(piece, node)`
  /// for this member's work on it, cut to `range`. Up to that end, the pieces of all members fill the range
  /// exactly.
  template <class Visit>
  void trace_back(NodeId end, Interval range, const Visit& visit) const {
    for (auto [id, until] : end == end_ ? segments_ : steady_segments_) {
      range.end = std::min(range.end, until);
      for (; id && !range.empty(); id = nodes_[id].binding_predecessor) take_pieces(id, range, visit);
    }
  }

  /// Takes the node's pieces off the end of `range`.
  template <class Visit>
  void take_pieces(NodeId id, Interval& range, const Visit& visit) const {
    const std::span<const PackedPiece> all = pieces(id);
    if (all.empty()) return;
    const Time first = nodes_[nodes_[id].binding_predecessor].time;
    if (first >= range.end) return;
    auto next = std::ranges::lower_bound(all.first(all.size() - 1), range.end, {}, &PackedPiece::end) + 1;
    while (next != all.begin() && !range.empty()) {
      --next;
      Piece piece = next->unpacked(next == all.begin() ? first : next[-1].end, nodes_[id]);
      piece.time = piece.time.clip(range);
      range.end = piece.time.begin;
      if (!piece.time.empty()) visit(piece, nodes_[id]);
    }
  }

 private:
  friend class GraphBuilder;

  /// Where a chain of binding predecessors comes to this member, and the time that it has come down to.
  using Segments = std::vector<std::pair<NodeId, Time>>;

  [[nodiscard]] std::span<const PackedPiece> pieces(NodeId id) const {
    return {pieces_.begin() + nodes_[id].first_piece,
            pieces_.begin() + nodes_[NodeId{id.index() + 1}].first_piece};
  }
  void find_pools(const TraceIndex& run);
  void finish_nodes();

  Table<NodeId, Node> nodes_;  // and one more, which ends the lists of the last
  std::vector<NodeId> order_;
  std::vector<PackedPiece> pieces_;
  std::vector<Slack> slack_;
  Duration typical_latency_{};
  Duration typical_gap_{};
  Pools pools_;
  std::size_t slot_count_ = 0;
  Boundary boundary_;
  std::vector<RankNodes> ranks_;
  Table<SyncPointId, NodeId> sync_points_;
  std::map<NodeId, NodeId> last_waits_in_turn_;
  NodeId end_;
  NodeId steady_end_;
  Segments segments_;
  Segments steady_segments_;
};

/// The entry under which reports list a piece.
inline PathId entry_of(const Piece& piece, const NamedPaths& named) {
  if (piece.activity == Activity::latency) return named.launch_latency;
  return piece.activity == Activity::gap && piece.path != named.earlier_work ? named.dependency : piece.path;
}

}  // namespace hetscope
