#include "changes/steps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "base/cpp_names.hpp"
#include "modeling/compare/verdicts.hpp"

namespace hetscope::changes {
namespace {

using machine::Seconds;
using modeling::Difference;
using modeling::Expectation;

/// A few steps say little of their spread, and none how runs differ. So each run counts as having shown this
/// spread too, with so many degrees of freedom.
constexpr double assumed_spread = 0.05;
constexpr double assumed_freedom = 4;
/// Within this factor, a kernel is launched as often in a step of either run.
constexpr double like_counts = 1.25;
/// A change around a loop matters from this part of the loop's time on.
constexpr int telling_part = 10;

double per_step(Duration sum, std::size_t steps) {
  return Seconds{sum}.count() / static_cast<double>(steps);
}

/// As a profile of the whole run names it.
std::string callpath_of(const CallTree& paths, PathId path) {
  std::vector<std::string> names;
  for (; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    const Frame& caller = paths.frame(paths.parent(path));
    const bool is_internal =
        frame.origin == Origin::system && caller.origin == Origin::system && paths.depth(path) > 1;
    if (!is_internal && (frame.name != caller.name || is_call(frame.origin)))
      names.push_back(without_signature(frame.name));
  }
  return names.empty() ? "[unsampled]" : fmt::to_string(fmt::join(names.rbegin(), names.rend(), path_joint));
}

Experiment experiment_of(const StepProfile& run) {
  Experiment experiment{.units = {{"time", "s"}, {std::string{elapsed_metric}, "s"}}};
  ExperimentBuilder builder;
  std::map<PathId, std::string> callpaths;
  for (std::size_t i = 0; const StepProfile::Batch& batch : run.batches) {
    builder.at(whole_run, "time", {}).values.push_back(per_step(batch.time, batch.steps));
    for (const auto& [path, time] : batch.critical) {
      std::string& callpath = callpaths[path];
      if (callpath.empty()) callpath = callpath_of(run.paths, path);
      std::vector<double>& values = builder.at(callpath, elapsed_metric, {}).values;
      values.resize(run.batches.size());
      values[i] += per_step(time, batch.steps);
      if (run.task_paths.contains(path)) {
        experiment.kernels.insert(callpath);
      } else if (run.paths.frame(path).origin == Origin::device) {
        experiment.device_calls.insert(callpath);
      }
    }
    ++i;
  }
  return std::move(builder).finish(std::move(experiment));
}

modeling::Reading step_time(const StepProfile& run) {
  std::vector<Duration> sums;
  for (const StepProfile::Batch& batch : run.batches) sums.push_back(batch.time);
  return mean_per_step(run.batches, sums);
}

/// With as many repetitions, the whole runs are alike too, and the tasks around the loop may have changed
/// more.
bool differ_around_loop(const StepProfile& base, const StepProfile& port) {
  const auto [fewer, more] = std::minmax({base.steps(), port.steps()});
  const Duration inside = std::chrono::abs(port.time_of_steps() - base.time_of_steps());
  return more - fewer <= 1 && std::chrono::abs(port.tasks_outside - base.tasks_outside) >
                                  std::max(inside, base.time_of_steps() / telling_part);
}

}  // namespace

bool have_like_steps(Runs runs) {
  const auto& [base, port] = runs;
  if (base->batches.empty() || port->batches.empty()) return false;
  if (base->basis == Basis::steps && port->basis == Basis::steps) return true;
  if (differ_around_loop(*base, *port)) return false;
  // A loop that was found may be an inner one in one run, and an outer one in the other.
  int lead = 0;
  bool has_like_one = false;
  for (const auto& [name, count] : base->counts) {
    if (!port->counts.contains(name)) continue;
    const double factor = static_cast<double>(port->counts.at(name) * base->steps() * base->ranks) /
                          static_cast<double>(count * port->steps() * port->ranks);
    const bool is_like = std::max(factor, 1 / factor) < like_counts;
    lead += is_like ? 1 : -1;
    has_like_one |= is_like;
  }
  // A change may well be to how often a step does something.
  return lead > 0 || (has_like_one && base->warm_up + base->steps() == port->warm_up + port->steps());
}

std::optional<StepProfile> without_warm_up_of(const StepProfile& other, StepProfile run) {
  const bool has_same_steps = run.warm_up + run.steps() == other.warm_up + other.steps();
  if (!has_same_steps || run.warm_up == other.warm_up || run.steps() > run.batches.size()) return {};
  run.batches.erase(run.batches.begin(), run.batches.end() - std::ssize(other.batches));
  run.warm_up = other.warm_up;
  return run;
}

modeling::Reading mean_per_step(std::span<const StepProfile::Batch> batches, std::span<const Duration> sums) {
  std::size_t steps = 0;
  for (const StepProfile::Batch& batch : batches) steps += batch.steps;
  const double mean = per_step(std::reduce(sums.begin(), sums.end()), steps);
  double squares = assumed_freedom * std::pow(assumed_spread * mean, 2);
  for (std::size_t i = 0; i < sums.size(); ++i)
    squares += std::pow(per_step(sums[i], batches[i].steps) - mean, 2);
  const auto count = static_cast<double>(sums.size());
  const double freedom = count - 1 + assumed_freedom;
  return {mean, std::sqrt(squares / freedom / count), freedom};
}

void compare_per_step(Runs runs, const modeling::CompareOptions& options, modeling::Comparison& comparison) {
  const Experiment base = experiment_of(*runs[0]);
  const Experiment port = experiment_of(*runs[1]);
  modeling::Comparison steps = modeling::compare({&base}, {&port}, {.mappings = options.mappings});
  Difference& total = comparison.totals.front() = {.callpath = "[step]"};
  modeling::judge_readings(step_time(*runs[0]), step_time(*runs[1]), total);
  std::erase_if(comparison.paths, [](const Difference& own) { return own.expectation == Expectation::time; });
  // One step shows no spread.
  for (Difference& path : steps.paths) {
    if (runs[0]->batches.size() > 1 && runs[1]->batches.size() > 1) break;
    const auto lone = [](const std::optional<modeling::Estimate>& own) {
      const double value = own.value_or(modeling::Estimate{}).value;
      return modeling::Reading{value, assumed_spread * value, assumed_freedom, false};
    };
    modeling::judge_readings(lone(path.base), lone(path.port), path);
  }
  comparison.paths.insert(comparison.paths.begin(), steps.paths.begin(), steps.paths.end());
  comparison.amdahl = std::move(steps.amdahl);
  std::erase_if(comparison.warnings,
                [](const std::string& own) { return own.find("was run only once") != std::string::npos; });
}

}  // namespace hetscope::changes
