#pragma once

#include <cstdint>

#include "analysis/index/timeline.hpp"

// The rows of the dependency graph, which graph.hpp explains. A large run has hundreds of millions of each.

namespace hetscope {

using NodeId = Id<struct NodeTag>;
/// Where a replay keeps a node's times, for as long as later nodes need them.
using SlotId = Id<struct SlotTag>;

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
  bool is_borrowed = false;  ///< it is the work of the thread that this one waits for, as at the GIL
};

/// A dependency that did not hold its node in the run, but may in a replay.
struct Slack {
  NodeId from;
  Activity activity = Activity::gap;  ///< of a lag before a task
  bool has_lag = false;               ///< the trace's typical one
};

/// A moment of a thread, of a task or of a sync point. Its pieces fill the time since its binding
/// predecessor.
struct Node {
  /// Of a sync point between ranks, a ghost node, and the run's ends.
  static constexpr std::uint32_t no_rank = (1U << 24U) - 1;

  Time time;
  NodeId binding_predecessor;  ///< the one that held it in the run; none for the first node and ghost nodes
  PathId path;                 ///< of the task that it begins, or of the call whose wait it ends
  std::uint32_t first_piece = 0;
  std::uint32_t first_slack = 0;
  SlotId slot;
  std::uint32_t rank : 24 = no_rank;
  bool ends_wait : 1 = false;   ///< for a device; the wait began at the node before
  bool is_in_turn : 1 = false;  ///< that wait is one of several whose order a change may alter
  bool is_steady : 1 = false;
  bool is_critical : 1 = false;
  bool is_continuation : 1 = false;  ///< of the thread or kernel of the node before
  bool is_ghost : 1 = false;
  bool holds_end : 1 = false;  ///< the run cannot end before it
  bool holds_steady_end : 1 = false;

  [[nodiscard]] bool begins_task() const { return path && !ends_wait; }
};
static_assert(sizeof(Node) == 32);

/// The run's start. It has no edge to order it by, but holds all nodes that have none.
inline constexpr NodeId origin{0};

/// A Piece, less what its node and the piece before it tell.
struct PackedPiece {
  Time end;
  PathId path;
  PoolId pool = PoolId::none;
  Activity activity : 4 = Activity::host;
  CpuUse use : 4 = CpuUse::user;
  bool is_steady : 1 = false;
  bool is_sampled : 1 = false;
  bool is_blocked : 1 = false;
  bool is_borrowed : 1 = false;

  [[nodiscard]] Piece unpacked(Time begin, const Node& node) const {
    return {{begin, end},     path, node.rank, activity,   is_steady, is_sampled, is_blocked,
            node.is_critical, use,  pool,      is_borrowed};
  }
};
static_assert(sizeof(PackedPiece) == 16);

inline PackedPiece packed(const Piece& piece) {
  return PackedPiece{piece.time.end,  piece.path,       piece.pool,       piece.activity,   piece.use,
                     piece.is_steady, piece.is_sampled, piece.is_blocked, piece.is_borrowed};
}

}  // namespace hetscope
