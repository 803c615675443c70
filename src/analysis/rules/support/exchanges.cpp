#include "analysis/rules/support/exchanges.hpp"

namespace hetscope::rules {

Exchanges::Exchanges(const TraceIndex& run, const Graph& graph, const SteadyState& steady)
    : run_(run), graph_(graph) {
  run.group.in_parallel(imbalances_.size(), [&](std::size_t kind) {
    imbalances_.at(kind) = find_imbalances(run, graph, steady, static_cast<WaitKind>(kind));
  });
}

Change Exchanges::balance(WaitKind kind, std::span<const PathId> paths) const {
  Change change;
  auto& delays = kind == WaitKind::barrier ? change.delays : change.rank_delays;
  for (const PathId path : paths) {
    if (const auto found = imbalances(kind).find(path); found != imbalances(kind).end())
      std::ranges::copy(found->second.delays, std::back_inserter(delays));
  }
  return change;
}

Duration Exchanges::saving_of(const Change& change) const {
  return Replay{graph_, run_.trace.paths, change, Replay::Scope::steady_state}.saving();
}

}  // namespace hetscope::rules
