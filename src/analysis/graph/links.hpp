#pragma once

#include <set>

#include "analysis/graph/rank_nodes.hpp"
#include "analysis/graph/thread_plan.hpp"

namespace hetscope {

/// A dependency, before it is known whether it held its node.
struct Link {
  enum class Kind : std::uint8_t {
    work,    ///< along a thread or through a task; the only link into its node
    launch,  ///< from a launch to its task
    queue,   ///< from a task to one that follows it
    other,
  };

  NodeId from;
  NodeId to;
  Kind kind = Kind::other;
};

/// Tells what a node depends on. Program order, launches and stream order are read from the trace when they
/// are asked for, so that no table holds them for the whole run.
class Links {
 public:
  /// `listed` are all other links.
  Links(const Table<NodeId, Node>& nodes, std::span<const RankNodes> ranks, const TraceIndex& run,
        std::span<const RankPlan> plans, std::vector<Link> listed);

  /// They last until the next call.
  std::span<const Link> into(NodeId id, Site owner);
  std::span<const Link> into(NodeId id) { return into(id, owner_of(id, nodes_[id], ranks_)); }

  void drop(NodeId from, NodeId to) { dropped_.emplace(from, to); }
  [[nodiscard]] std::size_t listed_count() const { return listed_.size(); }

 private:
  void add(NodeId from, NodeId to, Link::Kind kind);
  void add_of_task(NodeId id, Site owner);

  const Table<NodeId, Node>& nodes_;
  std::span<const RankNodes> ranks_;
  const TraceIndex& run_;
  std::span<const RankPlan> plans_;
  std::vector<Link> listed_;  // by the nodes that they lead to
  std::set<std::pair<NodeId, NodeId>> dropped_;
  std::vector<Link> found_;
};

}  // namespace hetscope
