#include "analysis/findings/phases.hpp"

#include <cmath>
#include <map>

#include "analysis/blame/critical_path.hpp"
#include "analysis/steady/warm_up.hpp"
#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"
#include "report/causes.hpp"

namespace hetscope {
namespace {

/// Those steps that take far longer than the others differ among themselves. If many do, that is variation.
std::vector<Stall> find_stalls(std::span<const TimedStep> steps, Duration usual, Duration steady) {
  std::vector<Duration> deviations;
  for (const TimedStep& step : steps) deviations.push_back(std::chrono::abs(step.time.length() - usual));
  const Duration least =
      std::max({usual / thresholds::stall_step_part, thresholds::stall_deviations * median(deviations),
                scaled(steady, thresholds::least_stall_share)});
  std::vector<Stall> stalls;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const Duration excess = steps[i].time.length() - usual; excess > least)
      stalls.push_back({i + 1, steps[i].time, excess});
  }
  if (stalls.size() > std::min(thresholds::most_stalls, steps.size() / thresholds::stalled_steps_part))
    stalls.clear();
  return stalls;
}

/// The function whose time in the stalled step most exceeds its mean in the others.
void explain(Stall& stall, const TraceIndex& run, const Graph& graph, std::span<const TimedStep> steps) {
  const auto causes_in = [&](Interval time) {
    return group_causes(run.trace.paths, critical_costs(run, graph, graph.steady_end(), time));
  };
  std::map<std::string_view, Duration> in_all;
  for (const Cause& cause : causes_in(steps.front().time.hull(steps.back().time)))
    in_all[cause.name] += cause.cost.time;
  Duration most{};
  for (const Cause& cause : causes_in(stall.time)) {
    const Duration excess =
        cause.cost.time - (in_all[cause.name] - cause.cost.time) / (std::ssize(steps) - 1);
    if (excess > most) std::tie(most, stall.cause) = std::pair{excess, cause.path};
  }
  if (thresholds::stall_cause_part * most < stall.excess) stall.cause = {};
}

double variation(std::span<const TimedStep> steps, const Phases& phases) {
  double squares = 0;
  for (const TimedStep& step : steps) {
    if (std::ranges::find(phases.stalls, step.time, &Stall::time) != phases.stalls.end()) continue;
    squares += std::pow(ratio(step.time.length() - phases.median_step, phases.median_step), 2);
  }
  return std::sqrt(squares / static_cast<double>(steps.size() - phases.stalls.size()));
}

/// Launches are the host's to make earlier, so their latency counts for it in the bound.
std::vector<StepSplit> split_steps(const TraceIndex& run, const Graph& graph,
                                   std::span<const TimedStep> steps) {
  constexpr std::size_t latency = cost_classes.size();
  std::vector<std::array<Duration, latency + 2>> times(steps.size());
  if (steps.empty()) return {};
  graph.trace_back(graph.steady_end(), run.window, [&](const Piece& piece, const Node&) {
    const auto kind = static_cast<std::size_t>(piece.activity);
    for (const TimedStep& step : overlapping(steps, piece.time, &TimedStep::time))
      times[static_cast<std::size_t>(&step - steps.data())].at(kind < latency + 2 ? kind : 0) +=
          step.time.clip(piece.time).length();
  });
  run.group.sum(times);
  std::vector<StepSplit> splits;
  splits.reserve(times.size());
  for (auto& own : times) {
    StepSplit& split = splits.emplace_back();
    std::ranges::copy_n(own.begin(), latency, split.classes.begin());
    split.delays = own.at(latency) + own.back();
    own.front() += own.at(latency);
    split.bound = static_cast<CostClass>(std::max_element(own.begin(), own.begin() + latency) - own.begin());
  }
  return splits;
}

}  // namespace

Phases find_phases(const TraceIndex& run, const Graph& graph, const SteadyState& steady) {
  Phases phases;
  if (steady.time.parts().empty()) return phases;
  const Time begin = steady.time.parts().front().begin;
  phases.all_steps = steady.timed_steps;
  phases.splits = split_steps(run, graph, phases.all_steps);
  phases.stages = steady.stages;
  const auto warm_up =
      static_cast<std::size_t>(std::ranges::count_if(phases.all_steps, &TimedStep::is_warm_up));
  const Time started = warm_up == 0 ? begin : std::clamp(steady.first_step, run.window.begin, begin);
  phases.startup = critical_costs(run, graph, graph.end(), {run.window.begin, started});
  Time cleared = run.window.begin;
  for (const Rank& rank : run.ranks) cleared = std::max(cleared, rank.earlier_work.end);
  phases.earlier_work = std::min(run.group.most(cleared), started) - run.window.begin;
  phases.warm_up = critical_costs(run, graph, graph.end(), {started, begin});
  phases.shutdown = critical_costs(run, graph, graph.end(), {steady.time.parts().back().end, run.window.end});

  const std::span<const TimedStep> steps =
      whole_steps(std::span{phases.all_steps}.subspan(warm_up), steady.basis);
  phases.steps = steady.basis == Basis::steps ? steps.size() : phases.all_steps.size() - warm_up;
  if (steps.empty()) return phases;
  std::vector<Duration> lengths;
  for (const TimedStep& step : steps) lengths.push_back(step.time.length());
  phases.median_step = median(std::move(lengths));
  if (steps.size() < thresholds::fewest_steps) return phases;

  phases.stalls = find_stalls(steps, phases.median_step, steady.time.length());
  if (variation(steps, phases) > thresholds::most_variation) phases.stalls.clear();
  for (Stall& stall : phases.stalls) {
    explain(stall, run, graph, steps);
    stall.step += warm_up;
  }
  phases.variation = variation(steps, phases);
  return phases;
}

}  // namespace hetscope
