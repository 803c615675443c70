#include "analysis/efficiency/step_profile.hpp"

#include "analysis/steady/warm_up.hpp"
#include "analysis/thresholds.hpp"
#include "base/cpp_names.hpp"
#include "report/causes.hpp"
#include "trace/operator_paths.hpp"

namespace hetscope {
namespace {

using Batch = StepProfile::Batch;

struct Stretch {
  Interval time;
  Batch* batch;
};

std::vector<Stretch> divide_steps(const Phases& phases, StepProfile& profile) {
  std::vector<Interval> times;
  if (profile.basis == Basis::region) return {};
  const auto warm_up =
      static_cast<std::size_t>(std::ranges::count_if(phases.all_steps, &TimedStep::is_warm_up));
  for (const TimedStep& step : whole_steps(std::span{phases.all_steps}.subspan(warm_up), profile.basis)) {
    // The steps of several threads may overlap.
    const Interval time{times.empty() ? step.time.begin : std::max(step.time.begin, times.back().end),
                        step.time.end};
    if (!time.empty()) times.push_back(time);
  }
  profile.warm_up = warm_up;
  profile.stalls = phases.stalls.size();
  profile.batches.resize(std::min(times.size(), thresholds::most_batches));
  std::vector<Stretch> stretches;
  for (const Interval time : times)
    stretches.push_back({time, &profile.batches[stretches.size() * profile.batches.size() / times.size()]});
  for (const Stretch& stretch : stretches) ++stretch.batch->steps;
  return stretches;
}

void add_costs(const TraceIndex& run, const Graph& graph, NodeId end, std::span<const Stretch> stretches) {
  const auto book = [&](std::map<PathId, Duration> Batch::* costs, PathId path, Interval time) {
    for (const Stretch& stretch : overlapping(stretches, time, &Stretch::time))
      (stretch.batch->*costs)[path] += stretch.time.clip(time).length();
  };
  graph.trace_back(end, run.window, [&](const Piece& piece, const Node&) {
    book(&Batch::critical, entry_of(piece, run.named), piece.time);
  });
  for (const Shard& shard : run.trace.shards) {
    for (const Task& task : shard.tasks) {
      if (task.is_work()) book(&Batch::tasks, task.path, task.time);
    }
  }
  for (const Stretch& stretch : stretches) stretch.batch->time += stretch.time.length();
}

void count_visits(const Trace& trace, std::span<const Stretch> stretches, StepProfile& profile) {
  std::map<PathId, std::uint64_t> counts;
  const auto count = [&](const auto& rows) {
    for (const auto& row : rows) {
      if (row.path &&
          !overlapping(stretches, {row.time.begin, row.time.begin + Duration{1}}, &Stretch::time).empty())
        ++counts[row.path];
    }
  };
  for (const Shard& shard : trace.shards) shard.tasks.empty() ? count(shard.calls) : count(shard.tasks);
  for (const auto& [path, own] : counts)
    profile.counts[without_signature(trace.paths.frame(path).name)] += own;
}

Duration time_outside(const Trace& trace, std::span<const TimedStep> steps) {
  const Interval loop = steps.empty() ? Interval{} : steps.front().time.hull(steps.back().time);
  Duration outside{};
  for (const Shard& shard : trace.shards) {
    for (const Task& task : shard.tasks) outside += task.time.length() - task.time.clip(loop).length();
  }
  return outside / std::max<Duration::rep>(std::ssize(trace.shards), 1);
}

/// When the first task with a launch began. A trace without launches has no earlier work to tell apart.
Time first_launched(const Shard& shard) {
  Time first = Time::max();
  for (const Task& task : shard.tasks) {
    if (task.launch && task.is_work()) first = std::min(first, task.time.begin);
  }
  return first == Time::max() ? Time::min() : first;
}

void describe_tasks(const Trace& trace, StepProfile& profile) {
  for (const Shard& shard : trace.shards) {
    const Time own_work = first_launched(shard);
    for (const Task& task : shard.tasks) {
      if (!task.is_work()) continue;
      const auto [place, is_new] = profile.task_paths.try_emplace(task.path);
      StepProfile::TaskPath& own = place->second;
      own.is_earlier = (is_new || own.is_earlier) && task.time.begin < own_work;
      if (!is_new) continue;
      if (!task.computes())
        own.cost = task.is_communication() ? CostClass::communication : CostClass::transfers;
      if (const OperatorCallId call = shard.operator_call_of(task)) {
        own.op = shard.operators[shard.operator_calls[call]].portable_name;
      } else if (const PathId op = shard.operators.empty() ? operator_on(trace.paths, task.path) : PathId{}) {
        own.op = trace.paths.frame(op).name;
      }
    }
  }
}

}  // namespace

StepProfile profile_steps(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                          const Phases& phases) {
  StepProfile profile{.paths = run.trace.paths, .ranks = run.ranks.size(), .basis = steady.basis};
  const std::vector<Stretch> steps = divide_steps(phases, profile);
  add_costs(run, graph, graph.steady_end(), steps);
  count_visits(run.trace, steps, profile);
  describe_tasks(run.trace, profile);
  profile.tasks_outside = time_outside(run.trace, phases.all_steps);

  const bool is_region = steady.basis == Basis::region;
  std::vector<Stretch> whole;
  for (const Interval time : is_region ? steady.time.parts() : std::span{&run.window, 1})
    whole.push_back({time, &profile.whole});
  profile.whole.steps = 1;
  add_costs(run, graph, is_region ? graph.steady_end() : graph.end(), whole);
  return profile;
}

}  // namespace hetscope
