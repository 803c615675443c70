#include "analysis/graph/replay.hpp"

#include "base/sort_runs.hpp"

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
  if (!change.rank_delays.empty()) sum_rank_delays(change);
  // The first node has no link to order it by, but holds all others that have none.
  times_[NodeId{0}] = graph[NodeId{0}].time;
  for (const NodeId id : graph.order()) {
    if (graph[id].holder) times_[id] = time_of(id).time + times_[id].time_since_epoch();
  }
}

void Replay::sum_rank_delays(const Change& change) {
  using Place = std::pair<std::uint32_t, Time>;
  using Sum = std::pair<Place, Duration>;
  const auto place_of = [&](NodeId id) { return Place{graph_[id].rank, graph_[id].time}; };
  std::vector<Sum> sums{{{0, Time::min()}, {}}, {{Node::no_rank, Time::max()}, {}}};
  for (const auto& [node, delay] : change.rank_delays) sums.emplace_back(place_of(node), delay);
  sort_runs(sums, {}, &Sum::first);
  // Only differences within a rank count, so the sum may run on over all ranks.
  Duration sum{};
  for (auto& [place, delay] : sums) delay = sum += delay;

  rank_delays_ = Table<NodeId, Duration>(times_.size());
  auto last = sums.begin();
  for (const NodeId id : times_.ids()) {
    const Place place = place_of(id);
    // Most nodes follow the one before them in time.
    if (last[1].first <= place) ++last;
    if (place < last->first || last[1].first <= place)
      last = std::prev(std::ranges::upper_bound(sums, place, {}, &Sum::first));
    rank_delays_[id] = last->second;
  }
}

inline Duration Replay::rank_delay_between(NodeId from, NodeId to) const {
  if (rank_delays_.empty() || graph_[from].rank != graph_[to].rank) return {};
  return rank_delays_[to] - rank_delays_[from];
}

inline Duration Replay::gain(const Piece& piece) const {
  const double share = shares_(piece.path, piece.activity);
  if (share == 0 || !(piece.is_steady || is_whole_run_)) return {};
  return share == 1 ? piece.time.length() : scaled(piece.time.length(), share);
}

inline Replay::Held Replay::time_of(NodeId id) const {
  const Node& node = graph_[id];
  if (node.wait && is_dropped_[node.wait] && (is_whole_run_ || node.is_steady)) {
    const NodeId before{id.index() - 1};
    return {times_[before], before};
  }
  Held held{
      times_[node.holder] + (node.time - graph_[node.holder].time) + rank_delay_between(node.holder, id),
      node.holder};
  for (const Piece& piece : graph_.pieces(id)) held.time -= gain(piece);
  for (auto [lag, from, activity] : graph_.slack(id)) {
    if (node.task && lag > Duration{})
      lag -= gain({.time = {node.time - lag, node.time},
                   .path = node.task,
                   .activity = activity,
                   .is_steady = node.is_steady});
    const Time ready = times_[from] + lag + rank_delay_between(from, id);
    if (ready > held.time) held = {ready, from};
  }
  return held;
}

ByCost<Duration> Replay::critical_path() const {
  ByCost<Duration> path{shares_.paths()};
  for (NodeId id = goal_, by; graph_[id].holder; id = by) {
    by = time_of(id).by;
    if (by != graph_[id].holder) continue;
    for (const Piece& piece : graph_.pieces(id)) {
      if (piece.is_steady || is_whole_run_)
        path(piece.path, piece.activity) += piece.time.length() - gain(piece);
    }
  }
  return path;
}

}  // namespace hetscope
