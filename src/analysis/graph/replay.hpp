#pragma once

#include <array>
#include <vector>

#include "analysis/graph/graph.hpp"

// Predicts a changed run by retiming its graph, in one pass with causes before effects.
//
// A node's new time is the latest at which one of its edges is ready. The binding edge takes as long as it
// did, less what the change cuts from its pieces. A slack edge takes its stored lag. A wait that the change
// drops ends as it begins. So a replay without changes gives each node its recorded time.
//
// In the example of graph.hpp, a kernel that is twice as fast ends at 31 us and saves 19. A free kernel ends
// at 12, but the thread only begins to wait at 20. The slack edge from B now binds, the run ends at 20, and
// the saving is 30 us and not the kernel's 38. Making `log` faster saves nothing.
namespace hetscope {

/// Something for each activity on each call path.
template <class Value>
class ByCost {
 public:
  ByCost() = default;
  explicit ByCost(std::size_t paths) : rows_(paths) {}

  [[nodiscard]] std::size_t paths() const { return rows_.size(); }

  Value& operator()(PathId path, Activity activity) {
    return rows_[path][static_cast<std::size_t>(activity)];
  }
  const Value& operator()(PathId path, Activity activity) const {
    return rows_[path][static_cast<std::size_t>(activity)];
  }

 private:
  Table<PathId, std::array<Value, activity_count>> rows_;

  HETSCOPE_FIELDS(ByCost, rows_)
};

/// How a program might be different. It is the same for all members, but for the delays of their own nodes.
struct Change {
  using Cut = hetscope::Cut;

  std::vector<Cut> cuts;                            ///< of the same cost, they multiply
  std::vector<PathId> dropped_waits;                ///< calls that no longer wait for a device
  std::vector<std::pair<NodeId, Duration>> delays;  ///< work added before a node, or taken away
  /// The same for the node's whole rank at that instant, or its idle threads and streams would hold it back.
  std::vector<std::pair<NodeId, Duration>> rank_delays;
};

/// Makes `share` of an activity free, on all paths.
inline void cut_everywhere(const CallTree& paths, Activity activity, double share, Change& change) {
  for (const PathId path : paths.ids()) change.cuts.push_back({path, activity, share});
}

/// Replays a run's graph with changes. With none, each node keeps its time exactly.
class Replay {
 public:
  enum class Scope : std::uint8_t {
    run,
    steady_state,  ///< on top of the graph's baseline
    recorded_steady_state,
  };

  Replay(const Graph& graph, const CallTree& paths, const Change& change, Scope scope);

  /// How much earlier the scope ends.
  [[nodiscard]] Duration saving() const { return graph_[goal_].time - times_[goal_] - saved_anyway_; }
  /// The time that each cost now takes on the new critical path, within the scope.
  [[nodiscard]] ByCost<Duration> critical_path() const;

 private:
  struct Binding {
    Time time;
    NodeId by;
  };

  void add_cuts(std::span<const Cut> cuts);
  void gain_in_pools();
  void sum_rank_delays(const Change& change);
  [[nodiscard]] Duration rank_delay_between(NodeId from, NodeId to) const;
  [[nodiscard]] Binding time_of(NodeId id, Duration gained) const;

  const Graph& graph_;
  bool is_whole_run_;
  NodeId goal_;
  Duration saved_anyway_{};
  ByCost<double> shares_;
  Table<PathId, bool> is_dropped_;
  Table<NodeId, Time> times_;
  Table<NodeId, NodeId> binding_predecessors_;
  Table<NodeId, Duration> rank_delays_;  // all up to the node; empty if there are none
};

}  // namespace hetscope
