#include "analysis/graph/replay.hpp"

namespace hetscope {

Replay::Replay(const Graph& graph, const CallTree& paths, const Change& change, Scope scope)
    : graph_(graph),
      is_whole_run_(scope == Scope::run),
      goal_(is_whole_run_ ? graph.end() : graph.steady_end()),
      shares_(paths.size()),
      is_dropped_(paths.size()),
      times_(graph.size()) {
  for (const auto& [path, activity, share] : change.cuts) {
    double& all = shares_(path, activity);
    all = 1 - (1 - all) * (1 - share);
  }
  for (const PathId path : change.dropped_waits) is_dropped_[path] = true;
  for (const auto& [node, delay] : change.delays) times_[node] += delay;
  // The first node has no link to order it by, but holds all others that have none.
  times_[NodeId{0}] = graph[NodeId{0}].time;
  for (const NodeId id : graph.order()) {
    if (graph[id].holder) times_[id] = time_of(id).time + times_[id].time_since_epoch();
  }
}

Duration Replay::gain(const Piece& piece) const {
  const double share = shares_(piece.path, piece.activity);
  if (share == 0 || !(piece.is_steady || is_whole_run_)) return {};
  return share == 1 ? piece.time.length() : scaled(piece.time.length(), share);
}

Replay::Held Replay::time_of(NodeId id) const {
  const Node& node = graph_[id];
  if (node.wait && is_dropped_[node.wait] && (is_whole_run_ || node.is_steady)) {
    const NodeId before{id.index() - 1};
    return {times_[before], before};
  }
  Held held{times_[node.holder] + (node.time - graph_[node.holder].time), node.holder};
  for (const Piece& piece : graph_.pieces(id)) held.time -= gain(piece);
  for (const auto& [from, lag] : graph_.slack(id)) {
    if (times_[from] + lag > held.time) held = {times_[from] + lag, from};
  }
  return held;
}

std::vector<Piece> Replay::critical_path() const {
  std::vector<Piece> path;
  for (NodeId id = goal_, by; graph_[id].holder; id = by) {
    by = time_of(id).by;
    if (by != graph_[id].holder) continue;
    for (Piece piece : graph_.pieces(id)) {
      piece.time.end -= gain(piece);
      if (piece.is_steady || is_whole_run_) path.push_back(piece);
    }
  }
  return path;
}

}  // namespace hetscope
