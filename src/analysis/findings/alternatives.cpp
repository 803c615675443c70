#include "analysis/findings/alternatives.hpp"

#include "analysis/findings/contention.hpp"
#include "analysis/index/poll_loops.hpp"
#include "analysis/index/possible_spins.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

Graph graph_under(Assumption assumption, const TraceIndex& run, const SteadyState& steady) {
  std::vector<Polling> polling;
  for (const Rank& rank : run.ranks) {
    polling.push_back(find_poll_loops(rank, run.trace.paths, assumption));
    if (assumption == Assumption::host_spins) polling.back().spins = find_possible_spins(run, rank);
  }
  Health counted_before;
  Graph graph{run, steady, counted_before, polling};
  discount_contention(run, steady, graph);
  return graph;
}

}  // namespace

std::vector<Alternative> find_alternatives(const TraceIndex& run, const SteadyState& steady) {
  std::array<std::map<PathId, Duration>, assumptions.size()> times;
  std::array<Duration, assumptions.size()> longest{};  // of one rank
  for (const Rank& rank : run.ranks) {
    std::array<Duration, assumptions.size()> sums{};
    const auto add = [&](const Doubt& doubt) {
      const auto index = static_cast<std::size_t>(doubt.assumption);
      sums.at(index) += steady.time.overlap(doubt.time);
      times.at(index)[rank.shard->calls[doubt.call].path] += steady.time.overlap(doubt.time);
      longest.at(index) = std::max(longest.at(index), sums.at(index));
    };
    std::ranges::for_each(rank.polling.doubts, add);
    std::ranges::for_each(find_possible_spins(run, rank), add);
  }
  std::vector<Alternative> alternatives;
  for (const AssumptionInfo& info : assumptions) {
    const auto index = static_cast<std::size_t>(info.assumption);
    if (!differ_notably(run.group.most(longest.at(index)), {}, steady.time.length())) continue;
    run.group.sum(times.at(index));
    const PathId path =
        std::ranges::max_element(times.at(index), {}, [](const auto& own) { return own.second; })->first;
    alternatives.push_back({info.assumption, path, graph_under(info.assumption, run, steady)});
  }
  return alternatives;
}

bool differ_notably(Duration one, Duration other, Duration whole) {
  return ratio(std::chrono::abs(one - other), whole) >= thresholds::notable_doubt;
}

}  // namespace hetscope
