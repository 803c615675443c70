#include "analysis/graph/replay.hpp"

#include "base/sort_runs.hpp"

namespace hetscope {
namespace {

Duration gain(Duration time, double share) {
  if (share == 0) return {};
  return share == 1 ? time : scaled(time, share);
}

template <class Visit>
void for_each_cost(std::size_t paths, const Visit& visit) {
  for (std::size_t path = 0; path < paths; ++path) {
    for (std::size_t activity = 0; activity < activity_count; ++activity)
      visit(PathId{path}, static_cast<Activity>(activity));
  }
}

}  // namespace

Replay::Replay(const Graph& graph, const CallTree& paths, const Change& change, Scope scope)
    : graph_(graph),
      is_whole_run_(scope == Scope::run),
      goal_(is_whole_run_ ? graph.end() : graph.steady_end()),
      shares_(paths.size()),
      is_dropped_(paths.size()),
      times_(graph.size()),
      binding_predecessors_(graph.size()) {
  add_cuts(change.cuts);
  if (scope == Scope::steady_state) {
    add_cuts(graph.baseline.cuts);
    saved_anyway_ = graph.baseline.saving;
  }
  for (const PathId path : change.dropped_waits) is_dropped_[path] = true;
  Table<NodeId, Duration> delays(change.delays.empty() ? 0 : graph.size());
  for (const auto& [node, delay] : change.delays) delays[node] += delay;
  // Until a node has its time, its place holds what its pieces gain.
  for_each_cost(paths.size(), [&](PathId path, Activity activity) {
    const double share = shares_(path, activity);
    if (share == 0) return;
    graph.costs().visit(path, activity, !is_whole_run_,
                        [&](NodeId node, Duration time) { times_[node] += gain(time, share); });
  });
  gain_in_pools();
  if (!change.rank_delays.empty()) sum_rank_delays(change);
  // The first node has no link to order it by, but holds all others that have none.
  times_[NodeId{0}] = graph[NodeId{0}].time;
  graph.sweep(times_, [&](NodeId id) {
    if (!graph[id].binding_predecessor) return;
    const Binding binding = time_of(id, times_[id].time_since_epoch());
    times_[id] = delays.empty() ? binding.time : binding.time + delays[id];
    binding_predecessors_[id] = binding.by;
  });
}

void Replay::add_cuts(std::span<const Cut> cuts) {
  for (const auto& [path, activity, share] : cuts) {
    double& all = shares_(path, activity);
    all = 1 - (1 - all) * (1 - share);
  }
}

void Replay::gain_in_pools() {
  for (const CostIndex::Pool& pool : graph_.costs().pools()) {
    if (!pool.is_steady && !is_whole_run_) continue;
    Duration gained{};
    for (const auto& [cost, time] : pool.costs) gained += gain(time, shares_(cost.first, cost.second));
    if (gained == Duration{}) continue;
    for (const auto& [node, time] : pool.nodes) times_[node] += gain(time, ratio(gained, pool.time));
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

inline Replay::Binding Replay::time_of(NodeId id, Duration gained) const {
  const Node& node = graph_[id];
  if (node.wait && is_dropped_[node.wait] && (is_whole_run_ || node.is_steady)) {
    const NodeId before{id.index() - 1};
    return {times_[before], before};
  }
  Binding binding{times_[node.binding_predecessor] + (node.time - graph_[node.binding_predecessor].time) +
                      rank_delay_between(node.binding_predecessor, id) - gained,
                  node.binding_predecessor};
  for (auto [lag, from, activity] : graph_.slack(id)) {
    if (node.task && lag > Duration{} && (node.is_steady || is_whole_run_))
      lag -= gain(lag, shares_(node.task, activity));
    const Time ready = times_[from] + lag + rank_delay_between(from, id);
    if (ready > binding.time) binding = {ready, from};
  }
  return binding;
}

ByCost<Duration> Replay::critical_path() const {
  Table<NodeId, std::uint8_t> counts(graph_.size());
  graph_.boundary().follow(goal_, 0, [&](NodeId id, int /*no state*/) {
    for (; graph_[id].binding_predecessor; id = binding_predecessors_[id])
      counts[id] = binding_predecessors_[id] == graph_[id].binding_predecessor ? 1 : 0;
    return graph_.boundary().is_ghost(id) ? id : NodeId{};
  });
  // Few costs lie on it, and only those need be sent.
  std::map<std::pair<PathId, Activity>, Duration> sums;
  for_each_cost(shares_.paths(), [&](PathId path, Activity activity) {
    Duration sum{};
    graph_.costs().visit(path, activity, !is_whole_run_,
                         [&](NodeId node, Duration time) { sum += counts[node] * time; });
    if (sum != Duration{}) sums.emplace_hint(sums.end(), std::pair{path, activity}, sum);
  });
  for (const CostIndex::Pool& pool : graph_.costs().pools()) {
    Duration sum{};
    for (const auto& [node, time] : pool.nodes) sum += counts[node] * time;
    if (sum == Duration{} || (!pool.is_steady && !is_whole_run_)) continue;
    for (const auto& [cost, time] : pool.costs) sums[cost] += scaled(time, ratio(sum, pool.time));
  }
  graph_.boundary().group.sum(sums);
  ByCost<Duration> times{shares_.paths()};
  for (const auto& [cost, sum] : sums)
    times(cost.first, cost.second) = sum - gain(sum, shares_(cost.first, cost.second));
  return times;
}

}  // namespace hetscope
