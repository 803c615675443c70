#include "analysis/findings/whatif.hpp"

#include "analysis/graph/replay.hpp"
#include "analysis/index/named_paths.hpp"

namespace hetscope {
namespace {

void add_speedup(const TraceIndex& run, const Graph& graph, Speedup& speedup, Change& change) {
  const CallTree& paths = run.trace.paths;
  const Table<PathId, bool> is_named = paths_named(paths, speedup.name);
  const Table<PathId, bool> is_inside = with_callees(paths, is_named);
  ByCost<std::uint8_t> is_cut{paths.size()};
  std::set<std::pair<PathId, Activity>> costs;
  graph.visit_pieces([&](const Piece& piece) {
    // Less time on a core is as much less time waiting for one.
    const bool is_preempted = piece.activity == Activity::preempted;
    const bool is_host =
        is_preempted ? paths.frame(piece.path).origin != Origin::mpi : is_host_work(piece.activity);
    const bool is_task_or_mpi =
        (piece.activity <= Activity::communication || is_preempted) && is_named[piece.path];
    if (!(is_host ? is_inside[piece.path] : is_task_or_mpi)) return;
    if (!piece.is_borrowed) speedup.time += piece.time.length();
    if (piece.is_critical) speedup.on_path += piece.time.length();
    if (std::exchange(is_cut(piece.path, piece.activity), 1) == 0) costs.emplace(piece.path, piece.activity);
  });
  run.group.sum(speedup.time, speedup.on_path, costs);
  // Sampled work may be borrowed for a little longer than it took.
  speedup.on_path = std::min(speedup.on_path, speedup.time);
  for (const auto& [path, activity] : costs) change.cuts.push_back({path, activity, 1 - 1 / speedup.factor});
}

Prediction predict_on(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                      std::vector<Speedup> speedups) {
  Change change;
  for (Speedup& speedup : speedups) add_speedup(run, graph, speedup, change);
  const auto after = [&](Duration before, ReplayScope scope) {
    return std::max(before - saving_of(graph, run.trace.paths, change, scope), Duration{});
  };
  return {.speedups = std::move(speedups),
          .baseline = run.window.length(),
          .predicted = after(run.window.length(), ReplayScope::run),
          .steady_baseline = steady.time.length(),
          .steady_predicted = after(steady.time.length(), ReplayScope::recorded_steady_state)};
}

}  // namespace

Prediction predict(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                   std::span<const Alternative> alternatives, const std::vector<Speedup>& speedups) {
  Prediction prediction = predict_on(run, graph, steady, speedups);
  for (const Alternative& alternative : alternatives) {
    const Prediction other = predict_on(run, alternative.graph, steady, speedups);
    if (differ_notably(other.steady_predicted, prediction.steady_predicted, other.steady_baseline) ||
        differ_notably(other.predicted, prediction.predicted, other.baseline))
      prediction.alternatives.push_back({alternative.assumption, other.predicted, other.steady_predicted});
  }
  prediction.health = run.trace.health;
  run.group.sum(prediction.health);
  return prediction;
}

}  // namespace hetscope
