#pragma once

#include <vector>

#include "analysis/graph/node.hpp"
#include "analysis/sync/sync_points.hpp"
#include "report/site.hpp"

namespace hetscope {

/// A thread's nodes follow each other, in time order.
struct ThreadNodes {
  /// Of the nodes that a thread has at one time.
  enum class Phase : std::uint8_t { after_wait, plain, after_no_wait };
  using Point = std::pair<Time, Phase>;

  std::vector<Time> times;
  std::vector<Phase> phases;
  NodeId first;

  [[nodiscard]] NodeId at_or_before(Time time) const;
  [[nodiscard]] NodeId at_or_after(Point point) const;
};

/// A kernel that waits for its peers has a third node between the two, at which they have all come.
struct TaskNodes {
  NodeId begin;
  NodeId end;  ///< the same for a marker
};

/// Which nodes a rank has: first those of its threads, and then those of its tasks.
struct RankNodes {
  RankId id;
  Table<ThreadId, ThreadNodes> threads;
  Table<TaskId, TaskNodes> tasks;
};

/// The thread or task that a node belongs to; neither for a sync point.
Site owner_of(NodeId id, const Node& node, std::span<const RankNodes> ranks);

}  // namespace hetscope
