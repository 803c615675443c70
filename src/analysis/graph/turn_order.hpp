#pragma once

#include <map>

#include "analysis/graph/graph.hpp"

namespace hetscope {

/// Replays the loops that handle several tasks in the order in which those end. A change may alter that
/// order, which the edges cannot: they make each wait end with the task that ended it in the run.
///
/// The first wait of such a loop ends with the first of its tasks, the second with the second, and so on,
/// while the work between the waits stays as it is. Only the last wait is moved accordingly, since a replay
/// knows the ends of all the tasks only there.
class TurnOrder {
 public:
  /// Of one wait, in the run or in a change.
  struct Times {
    Time begin;
    Time task_end;
    Time end;
  };

  explicit TurnOrder(const Graph& graph) : graph_(graph) {}

  /// Takes the waits in their order. `changed` has a wait's times for each change, and `shifts` those of its
  /// end, which it lowers if this is a loop's last wait.
  void add(NodeId wait, Times recorded, std::span<const Times> changed, std::span<Duration> shifts);

 private:
  const Graph& graph_;
  std::map<NodeId, std::vector<std::vector<Times>>>
      open_;  // by their last waits; the run comes after the changes
};

}  // namespace hetscope
