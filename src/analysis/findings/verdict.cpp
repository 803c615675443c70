#include "analysis/findings/verdict.hpp"

#include <numeric>

#include "analysis/graph/replay.hpp"
#include "analysis/profile/host_states.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

using Savings = std::array<Duration, cost_classes.size()>;

/// Adds a change for each class, which makes that free.
void add_free_classes(const CallTree& paths, const Change& base, std::vector<Change>& changes) {
  for (std::size_t i = 0; i < cost_classes.size(); ++i) {
    Change& change = changes.emplace_back(base);
    cut_everywhere(paths, static_cast<Activity>(i), 1, change);
    if (static_cast<Activity>(i) != Activity::host) continue;
    cut_everywhere(paths, Activity::first_use, 1, change);
    cut_everywhere(paths, Activity::page_fault, 1, change);
  }
}

/// What the verdict needs, from one replay.
struct Trials {
  Duration first_uses{};
  Savings classes{};
  Duration profiler{};
  Savings classes_without_profiler{};
};

Trials run_trials(const CallTree& paths, const Graph& graph, const Change& unprofiled) {
  std::vector<Change> changes(1);
  cut_everywhere(paths, Activity::first_use, 1, changes.front());
  add_free_classes(paths, {}, changes);
  if (!unprofiled.cuts.empty()) {
    changes.push_back(unprofiled);
    add_free_classes(paths, unprofiled, changes);
  }
  const std::vector<Replayed> all = replay(graph, paths, changes, ReplayScope::steady_state);
  auto next = [&, own = all.begin()]() mutable { return own == all.end() ? Duration{} : (own++)->saving; };
  Trials trials{.first_uses = next()};
  for (Duration& saving : trials.classes) saving = next();
  trials.profiler = next();
  for (Duration& saving : trials.classes_without_profiler) saving = next();
  return trials;
}

CostClass bound_of(const Savings& savings) {
  return static_cast<CostClass>(std::ranges::max_element(savings) - savings.begin());
}

CostClass bound_if_overestimated(const CallTree& paths, const Graph& graph, Change unprofiled) {
  for (Change::Cut& cut : unprofiled.cuts) cut.share /= thresholds::profiler_cost_error;
  return bound_of(run_trials(paths, graph, unprofiled).classes_without_profiler);
}

/// What a change takes off the host's work on the steady state's critical path.
double share_of_critical_host_work(const TraceIndex& run, const Graph& graph, const Change& change) {
  Table<PathId, Duration> times(run.trace.paths.size());
  graph.trace_back(graph.steady_end(), run.window, [&](const Piece& piece, const Node&) {
    if (piece.is_steady && piece.activity == Activity::host) times[piece.path] += piece.time.length();
  });
  run.group.sum(times);
  Duration cut{};
  for (const Change::Cut& own : change.cuts) cut += scaled(times[own.path], own.share);
  return ratio(cut, std::accumulate(times.begin(), times.end(), Duration{}));
}

/// The mean over the ranks that have a device, and over the devices.
void find_spare_time(const TraceIndex& run, const SteadyState& steady, Verdict& verdict) {
  if (run.devices.empty()) return;
  Duration::rep ranks = 0;
  for (const Rank& rank : run.ranks) {
    const IntervalSet waiting = time_waiting_for_devices(rank);
    for (const Interval part : steady.time.parts()) verdict.host_spare += waiting.overlap(part);
    ranks += rank.shard->devices.empty() ? 0 : 1;
  }
  for (const DeviceId device : run.own_devices) {
    for (const Interval part : steady.time.parts())
      verdict.device_spare += part.length() - run.devices[device].busy.overlap(part);
  }
  run.group.sum(verdict.host_spare, verdict.device_spare, ranks);
  verdict.host_spare /= std::max<Duration::rep>(ranks, 1);
  verdict.device_spare /= std::ssize(run.devices);
}

void add_alternative(const TraceIndex& run, const Alternative& alternative, Verdict& verdict) {
  OtherSavings& other = verdict.alternatives.emplace_back(
      alternative.assumption, alternative.path, run_trials(run.trace.paths, alternative.graph, {}).classes);
  for (std::size_t i = 0; Duration & saving : other.savings) {
    saving = std::min(saving, verdict.undisturbed());
    if (differ_notably(saving, verdict.savings.at(i), verdict.steady))
      other.differing.push_back(static_cast<CostClass>(i));
    ++i;
  }
}

}  // namespace

Verdict find_verdict(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                     const Change& unprofiled, std::span<const Alternative> alternatives) {
  static_assert(Activity::host == Activity{0} &&
                Activity::communication == Activity{cost_classes.size() - 1});
  const Trials trials = run_trials(run.trace.paths, graph, unprofiled);
  Verdict verdict{.basis = steady.basis,
                  .steady = steady.time.length(),
                  .preemption = graph.baseline.saving,
                  .negligible = (steady.time.length() - graph.baseline.saving) / thresholds::negligible_part,
                  .savings = trials.classes};
  for (Duration& saving : verdict.savings) saving = std::min(saving, verdict.undisturbed());
  verdict.bound = verdict.bound_without_profiler = bound_of(verdict.savings);
  verdict.profiler_overhead = std::min(trials.profiler, verdict.steady);
  // Less host work cannot make the host the bound.
  if (verdict.bound == CostClass::host && verdict.profiler_overhead > Duration{}) {
    verdict.bound_without_profiler = bound_of(trials.classes_without_profiler);
    if (share_of_critical_host_work(run, graph, unprofiled) > thresholds::majority &&
        bound_if_overestimated(run.trace.paths, graph, unprofiled) == verdict.bound_without_profiler)
      verdict.bound = verdict.bound_without_profiler;
  }
  verdict.first_uses = std::min(trials.first_uses, verdict.steady);
  find_spare_time(run, steady, verdict);
  for (const Alternative& own : alternatives) add_alternative(run, own, verdict);
  return verdict;
}

}  // namespace hetscope
