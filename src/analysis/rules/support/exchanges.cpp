#include "analysis/rules/support/exchanges.hpp"

#include "analysis/graph/replay.hpp"

namespace hetscope::rules {

Exchanges::Exchanges(const TraceIndex& run, const Graph& graph, const SteadyState& steady)
    : run_(run), graph_(graph) {
  const Meetings meetings{run, steady.time};
  run.group.in_parallel(imbalances_.size(), [&](std::size_t kind) {
    imbalances_.at(kind) = find_imbalances(run, graph, steady, meetings, static_cast<WaitKind>(kind));
  });
}

Change Exchanges::balance(WaitKind kind, std::span<const PathId> paths) const {
  Change change;
  for (const PathId path : paths) {
    if (const auto found = imbalances(kind).find(path); found != imbalances(kind).end())
      change.delays.push_back({found->second.delays, kind != WaitKind::barrier});
  }
  return change;
}

std::vector<Duration> Exchanges::savings_of(std::span<const Change> changes) const {
  std::vector<Duration> savings;
  for (const Replayed& own : replay(graph_, run_.trace.paths, changes, ReplayScope::steady_state))
    savings.push_back(own.saving);
  return savings;
}

}  // namespace hetscope::rules
