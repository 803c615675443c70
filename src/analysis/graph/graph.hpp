#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/graph/boundary.hpp"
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

enum class Activity : std::uint8_t {
  host,
  kernel,
  transfer,
  communication,
  latency,    ///< from a launch to its task
  gap,        ///< from a task to the next
  first_use,  ///< host work that a program does only once; see index/first_uses.hpp
  page_fault,
  preempted,  ///< only where that distorts the run; else the time is the interrupted activity's
};
inline constexpr std::size_t activity_count = 9;

constexpr bool is_host_work(Activity activity) {
  return activity == Activity::host || activity == Activity::first_use || activity == Activity::page_fault;
}

/// Takes time off one activity on one call path.
struct Cut {
  PathId path;
  Activity activity;
  double share = 1;  ///< of its time that is gone; negative if it takes longer
};

/// A stretch of one activity on one call path. A latency or gap has the path of the task that follows it.
struct Piece {
  Interval time;
  PathId path;
  std::uint32_t rank = 0;  ///< as its node's
  Activity activity = Activity::host;
  bool is_steady = false;
  bool is_sampled = false;
  bool is_blocked = false;
  bool is_critical = false;
  CpuUse use = CpuUse::user;
  PoolId pool = PoolId::none;
  bool is_borrowed = false;  ///< it is the work of the thread that holds the GIL, for which this one waits
};

/// A dependency that did not hold its node in the run, but may in a replay.
struct Slack {
  Duration lag;
  NodeId from;
  Activity activity = Activity::gap;  ///< of a lag before a task
};

/// A moment of a thread, of a task or of a sync point. Its pieces fill the time since its binding
/// predecessor.
struct Node {
  static constexpr std::uint32_t no_rank =
      ~0U;  ///< of a sync point between ranks, a ghost node, and the run's ends

  Time time;
  NodeId binding_predecessor;  ///< the predecessor that held it in the run; the first node and ghost nodes
                               ///< have none
  PathId wait;  ///< where it ends a thread's wait for a device: the call. The wait began at the node before.
  PathId task;  ///< where it begins one
  std::uint32_t rank = no_rank;
  std::uint32_t first_piece = 0;
  std::uint32_t first_slack = 0;
  bool is_steady = false;
  bool is_critical = false;
  bool is_continuation = false;  ///< of the thread or kernel of the node before
};

/// A member's part of the dependency graph of a run, over all its threads, devices and ranks.
class Graph {
 public:
  /// Counts the edges that it infers, and those that contradict the clocks.
  Graph(const TraceIndex& run, const SteadyState& steady, Health& health);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] std::size_t size() const { return order_.size(); }
  /// Causes before their effects.
  [[nodiscard]] std::span<const NodeId> order() const { return order_; }
  [[nodiscard]] std::span<const Piece> pieces() const { return pieces_; }
  [[nodiscard]] std::span<const Piece> pieces(NodeId id) const {
    return {pieces_.begin() + nodes_[id].first_piece,
            pieces_.begin() + nodes_[NodeId{id.index() + 1}].first_piece};
  }
  [[nodiscard]] std::span<const Slack> slack(NodeId id) const {
    return {slack_.begin() + nodes_[id].first_slack,
            slack_.begin() + nodes_[NodeId{id.index() + 1}].first_slack};
  }

  [[nodiscard]] const CostIndex& costs() const { return costs_; }
  [[nodiscard]] const Boundary& boundary() const { return boundary_; }

  /// Makes the steady state's preempted time an activity of its own.
  void set_preemption_apart(std::size_t paths);
  /// What every replay of the steady state takes away, and what that saves by itself.
  struct Baseline {
    std::vector<Cut> cuts;
    Duration saving{};
  };
  Baseline baseline;

  /// Every member has these two, or ghost nodes.
  [[nodiscard]] NodeId end() const { return end_; }
  [[nodiscard]] NodeId steady_end() const { return steady_end_; }
  /// The thread's first node at or after `time`, or else its last. None if the thread has none.
  [[nodiscard]] NodeId at_or_after(std::uint32_t rank, ThreadId thread, Time time) const;
  [[nodiscard]] NodeId end_of(std::uint32_t rank, TaskId task) const { return ranks_[rank].tasks[task].end; }
  /// Where a participant of the rank with that index arrives at a sync point.
  [[nodiscard]] NodeId arrival_of(std::uint32_t rank, const Participant& participant) const;
  [[nodiscard]] NodeId completion_of(SyncPointId sync_point) const { return sync_points_[sync_point]; }

  /// Calls `visit(node)` with causes before their effects, which must fill in that node's time. The ghost
  /// nodes get theirs from the other members.
  template <class Visit>
  void sweep(Table<NodeId, Time>& times, const Visit& visit) const {
    std::size_t done = 0;
    for (auto next = boundary_.crossings.begin();; boundary_.cross(*next++, times)) {
      const bool is_last = next == boundary_.crossings.end();
      for (const std::size_t until = is_last ? order_.size() : next->position; done < until; ++done)
        visit(order_[done]);
      if (is_last) return;
    }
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
    const std::span<const Piece> all = pieces(id);
    auto next = std::ranges::partition_point(all, [&](const Piece& p) { return p.time.begin < range.end; });
    while (next != all.begin() && !range.empty()) {
      Piece piece = *--next;
      piece.time = piece.time.clip(range);
      range.end = piece.time.begin;
      if (!piece.time.empty()) visit(piece, nodes_[id]);
    }
  }

 private:
  friend class GraphBuilder;

  /// Where a chain of binding predecessors comes to this member, and the time that it has come down to.
  using Segments = std::vector<std::pair<NodeId, Time>>;

  /// Of the nodes that a thread has at one time.
  enum class Phase : std::uint8_t { after_wait, plain, after_no_wait };
  using Point = std::pair<Time, Phase>;

  struct ThreadNodes {
    std::vector<Point> points;
    NodeId first;

    [[nodiscard]] NodeId at_or_before(Time time) const;
    [[nodiscard]] NodeId at_or_after(Point point) const;
  };
  struct TaskNodes {
    NodeId begin;
    NodeId end;  ///< the same for a marker
  };
  struct RankNodes {
    Table<ThreadId, ThreadNodes> threads;
    Table<TaskId, TaskNodes> tasks;
  };

  Table<NodeId, Node> nodes_;  // and one more, which ends the lists of the last
  std::vector<NodeId> order_;
  std::vector<Piece> pieces_;
  std::vector<Slack> slack_;
  CostIndex costs_;
  Boundary boundary_;
  std::vector<RankNodes> ranks_;
  Table<SyncPointId, NodeId> sync_points_;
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
