#include "analysis/steady/steady_state.hpp"

#include <map>
#include <unordered_map>

#include "analysis/index/named_paths.hpp"
#include "analysis/steady/main_loop.hpp"
#include "analysis/steady/script.hpp"
#include "analysis/steady/stages.hpp"
#include "analysis/steady/warm_up.hpp"
#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"
#include "base/text.hpp"

namespace hetscope {
namespace {

std::vector<Step> region_steps(const Rank& rank, const Table<PathId, bool>& is_inside) {
  std::vector<Step> steps;
  for (const ThreadId thread : rank.shard->threads.ids()) {
    std::vector<Interval> times;
    for (const Slice& slice : rank.timelines[thread]) {
      if (is_inside[slice.path]) times.push_back(slice.time);
    }
    const IntervalSet visits{std::move(times)};
    for (const Interval visit : visits.parts()) steps.push_back({thread, visit});
  }
  return steps;
}

/// A program that asks for the next step only after its work marks one, which is empty.
std::vector<Step> marked_steps(const Rank& rank, Interval window) {
  const Shard& shard = *rank.shard;
  if (shard.steps.size() != 1) return shard.steps;
  const Interval time = shard.steps.front().time;
  const bool is_empty = time.length() < window.length() / thresholds::empty_step_part &&
                        std::ranges::none_of(
                            shard.calls,
                            [&](const Call& call) {
                              return call.meaning == Meaning::launch && time.contains(call.time.begin);
                            });
  return is_empty ? std::vector<Step>{} : shard.steps;
}

/// Profilers start apart, and the early ranks only wait for the last.
Time trace_begin(const Rank& rank) {
  Time begin = Time::max();
  for (const Thread& thread : rank.shard->threads) begin = std::min(begin, thread.life.begin);
  return begin == Time::max() ? Time::min() : begin;
}

/// All steps of one of this member's ranks.
struct RankSteps {
  std::vector<Step> steps;
  std::vector<TimedStep> timed;

  [[nodiscard]] std::span<const Step> steady() const {
    return std::span{steps}.subspan(
        static_cast<std::size_t>(std::ranges::count_if(timed, &TimedStep::is_warm_up)));
  }

  /// When the rank has its start behind it. Repetitions begin at its first launch or message, and the others'
  /// wait for that is part of their step.
  [[nodiscard]] Time settled(const Rank& rank, Basis basis) const {
    Time time =
        std::max(rank.earlier_work.end, basis == Basis::steps ? steps.front().time.begin : trace_begin(rank));
    for (const TimedStep& step : timed | std::views::take_while(&TimedStep::is_warm_up))
      time = std::max(time, step.time.end);
    return time;
  }
};

std::vector<TimedStep> most_steps(const TraceIndex& run, const std::vector<RankSteps>& all) {
  std::pair<std::ptrdiff_t, RankId> best;
  for (const Rank& rank : run.ranks) best = std::min(best, {-std::ssize(all[rank.index].steps), rank.id});
  const RankId rank = run.group.least(best).second;
  std::vector<TimedStep> most;
  if (!rank) return most;
  if (run.directory.owns(rank)) most = all[run.directory[rank].index].timed;
  run.group.broadcast(run.directory[rank].owner, most);
  return most;
}

/// From when on all ranks are steady. Each gives its own time, from the end of what it must get behind it to
/// the end of its work. Ranks that ran at different times do not wait for each other.
Time common_begin(const TraceIndex& run, const std::vector<Interval>& own) {
  Interval common{Time::min(), Time::max()};
  for (const Interval time : own) common = common.clip(time);
  common = {run.group.most(common.begin), run.group.least(common.end)};
  return common.empty() ? Time::min() : common.begin;
}

/// Adds the tasks that the steps launch, and returns the times of both.
std::vector<Interval> add_steps(const Rank& rank, std::span<const Step> steps, SteadyState& steady) {
  std::vector<Interval> times;
  if (steady.basis == Basis::region) {
    std::ranges::transform(steps, std::back_inserter(times), &Step::time);
  } else if (!steps.empty()) {
    times = {steps.front().time.hull(steps.back().time)};
  }

  const IntervalSet in_steps{times};
  for (const TaskId id : rank.shard->tasks.ids()) {
    const Task& task = rank.shard->tasks[id];
    if (!task.is_work() || task.is_migration()) continue;
    const Time launched = task.launch ? rank.shard->calls[task.launch].time.begin : task.time.begin;
    if (in_steps.overlap({launched, launched + Duration{1}}) == Duration{}) continue;
    steady.tasks.push_back({&rank, id});
    // Most lie within the steps.
    if (const Interval own{launched, task.time.end}; in_steps.overlap(own) < own.length() || own.empty())
      times.push_back(own);
  }
  steady.steps.emplace_back(steps.begin(), steps.end());
  return times;
}

/// Returns false if no rank has steps.
template <class FindSteps>
bool take_steps(const TraceIndex& run, Basis basis, const FindSteps& find_steps, SteadyState& steady) {
  steady = {.basis = basis, .first_step = Time::max()};
  std::vector<RankSteps> all;
  std::vector<Interval> times;
  std::vector<Interval> settled;
  for (const Rank& rank : run.ranks) {
    const std::vector<Launch> sequence = basis == Basis::steps && rank.shard->steps.empty()
                                             ? std::vector<Launch>{}
                                             : launch_sequence(rank, run.trace.paths);
    RankSteps& own = all.emplace_back(find_steps(rank, sequence));
    sort_runs(own.steps, {}, &Step::time);
    own.timed = time_steps(rank, sequence, own.steps, basis);
    Time end = Time::min();
    for (const Interval time : add_steps(rank, own.steady(), steady))
      end = std::max(end, times.emplace_back(time).end);
    if (basis == Basis::repetitions) extend_last_repetition(rank, run.trace.paths, steady.steps.back(), end);
    if (own.steps.empty() || basis == Basis::region) continue;
    steady.first_step = std::min(steady.first_step, own.steps.front().time.begin);
    settled.push_back({own.settled(rank, basis), end});
  }

  const Time begin = common_begin(run, settled);
  for (Interval& time : times) time = time.clip(run.window).clip({begin, Time::max()});
  steady.time = IntervalSet{std::move(times)};
  run.group.all_reduce(steady.time,
                       [](IntervalSet& own, const IntervalSet& other) { own = own.unite(other); });
  steady.first_step = run.group.least(steady.first_step);
  steady.timed_steps = most_steps(run, all);
  for (TimedStep& step : steady.timed_steps) {
    step.is_warm_up |= step.time.end <= begin && &step != &steady.timed_steps.back();
    if (!step.is_warm_up) break;
  }
  return steady.time.length() > Duration{};
}

/// How far the host must get for a rank's last task to count as done: to the wait for it, if there is one,
/// and to the access that causes the last migration, which has no time of its own in a replay.
std::vector<Step> host_steps(const Rank& rank, Time last_end, Interval migrations) {
  std::vector<Step> steps;
  for (const HostWait& wait : rank.waits) {
    if (wait.time.end == last_end) steps.push_back({rank.shard->calls[wait.call].thread, wait.time});
  }
  if (migrations.empty() || rank.drivers.empty()) return steps;
  const ThreadId thread = rank.drivers.front();
  steps.push_back({thread, migrations.clip(rank.shard->threads[thread].life)});
  return steps;
}

/// Whether the program's own code works for a large part of the run before or after `tasks`. Only a recording
/// of ours is known to hold the whole program.
bool works_outside(const TraceIndex& run, Interval tasks) {
  const CallTree& paths = run.trace.paths;
  const auto is_own = [&](PathId path) {
    for (; paths.frame(path).origin == Origin::system; path = paths.parent(path)) {
      if (starts_with_any(paths.frame(path).name, {"clGet", "clCreate", "clRelease", "cu"})) return false;
    }
    return paths.frame(path).origin == Origin::program && !paths.frame(path).name.starts_with('[');
  };
  Duration most{};
  for (const Rank& rank : run.ranks) {
    for (const ThreadId thread : rank.drivers) {
      Duration time{};
      for (const Slice& slice : rank.timelines[thread]) {
        if (slice.is_sampled && slice.state == ThreadState::running && is_own(slice.path))
          time += slice.time.length() - slice.time.clip(tasks).length();
      }
      most = std::max(most, time);
    }
  }
  return run.group.any(run.trace.own_cost > Duration{}) &&
         run.group.most(most) > run.window.length() / thresholds::own_work_part;
}

/// A Python program starts and joins threads for many small jobs, so their repetitions must be many, and most
/// of it.
bool is_aside(const Rank& rank, const CallTree& paths, std::span<const Step> steps) {
  if (steps.empty() || !rank.shard->tasks.empty() || !rank.shard->collectives.empty() ||
      !rank.shard->messages.empty())
    return false;
  const std::optional<Step> script = script_time(rank, paths);
  return script && (steps.size() < thresholds::fewest_rounds ||
                    2 * steps.front().time.hull(steps.back().time).length() < script->time.length());
}

/// Narrows the window of a Python program to the time after its imports.
void take_script(const TraceIndex& run, SteadyState& steady) {
  std::vector<std::vector<Step>> steps;
  Interval time{Time::min(), Time::min()};
  for (const Rank& rank : run.ranks) {
    steps.emplace_back();
    if (const std::optional<Step> own = script_time(rank, run.trace.paths)) {
      steps.back().push_back(*own);
      time = {std::max(time.begin, own->time.begin), std::max(time.end, own->time.end)};
    }
  }
  time = {run.group.most(time.begin), run.group.most(time.end)};
  // Nor is the job of a shell script that of one short Python helper in it.
  if (time.empty() || 2 * (time.end - run.window.begin) < run.window.length()) return;
  steady.basis = Basis::script;
  steady.time = IntervalSet{{time}};
  steady.steps = std::move(steps);
}

SteadyState from_first_task_to_last(const TraceIndex& run) {
  SteadyState steady{.basis = Basis::tasks};
  Interval time = never;
  std::vector<Interval> settled;
  for (const Rank& rank : run.ranks) {
    Interval own = never;
    Interval migrations = never;
    for (const TaskId id : rank.shard->tasks.ids()) {
      const Task& task = rank.shard->tasks[id];
      if (!task.is_work()) continue;
      own = own.hull(task.time);
      if (task.is_migration()) {
        migrations = migrations.hull(task.time);
      } else {
        steady.tasks.push_back({&rank, id});
      }
    }
    steady.steps.push_back(host_steps(rank, own.end, migrations));
    time = time.hull(own);
    if (!own.empty())
      settled.push_back({std::max({std::min(own.begin, trace_begin(rank)), rank.earlier_work.end,
                                   end_of_set_up(launch_sequence(rank, run.trace.paths))}),
                         own.end});
  }
  time = {run.group.least(time.begin), run.group.most(time.end)};
  const bool is_speck = time.length() <= run.window.length() / thresholds::speck_part;
  time.begin = std::max(time.begin, common_begin(run, settled));
  if (is_speck || works_outside(run, time))
    std::tie(steady.basis, time) = std::pair{Basis::window, run.window};
  steady.time = IntervalSet{{time}};
  if (steady.basis == Basis::window) take_script(run, steady);

  if (run.directory.size() == 0) return steady;
  const RankId first{0};
  if (run.directory.owns(first)) {
    std::vector<Launch> sequence = launch_sequence(run.rank(first), run.trace.paths);
    std::erase_if(sequence, [&](const Launch& launch) { return launch.done <= time.begin; });
    steady.stages = find_stages(run.trace.paths, sequence);
  }
  run.group.broadcast(run.directory[first].owner, steady.stages);
  return steady;
}

}  // namespace

SteadyState find_steady_state(const TraceIndex& run, const std::optional<std::string>& region) {
  using Sequence = std::span<const Launch>;
  const CallTree& paths = run.trace.paths;
  SteadyState steady;
  if (region) {
    const Table<PathId, bool> is_inside = with_callees(paths, paths_named(paths, *region));
    const auto visits = [&](const Rank& rank, Sequence) { return RankSteps{region_steps(rank, is_inside)}; };
    if (take_steps(run, Basis::region, visits, steady)) return steady;
    throw std::runtime_error("no host time is spent in " + *region);
  }
  const auto marked = [&](const Rank& rank, Sequence) { return RankSteps{marked_steps(rank, run.window)}; };
  const auto repeated = [&](const Rank& rank, Sequence sequence) {
    std::vector<Step> steps = find_repetitions(rank, paths, sequence);
    return RankSteps{is_aside(rank, paths, steps) ? std::vector<Step>{} : std::move(steps)};
  };
  if (take_steps(run, Basis::steps, marked, steady) || take_steps(run, Basis::repetitions, repeated, steady))
    return steady;
  return from_first_task_to_last(run);
}

}  // namespace hetscope
