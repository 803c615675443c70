#include "importers/common/polling_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/sort_runs.hpp"
#include "importers/common/query_runs.hpp"
#include "importers/common/spin_calls.hpp"
#include "importers/common/spin_evidence.hpp"

namespace hetscope {
namespace {

/// The next task ends so many times as long after the awaited one as the loop may take to stop.
constexpr int telling_factor = 2;

/// Of sleeps or of queries, at one place.
struct PollingLoop {
  Interval time;
  PathId caller;
  Duration period;  ///< since it last looked in vain

  /// The flag may also be set some time after the task's end, as by a callback.
  [[nodiscard]] Duration longest_lag() const { return period + scaled(time.length(), suspicious_lag); }
};

/// What one thread asked of the devices.
struct Requests {
  std::vector<Time> calls;    ///< their begins, sorted
  std::vector<TaskId> tasks;  ///< by their ends
};

/// Of the threads that are keys of `wanted`.
template <class Threads>
Table<ThreadId, Requests> requests_of(const Threads& wanted, const Shard& shard) {
  Table<ThreadId, Requests> requests(shard.threads.size());
  for (const Call& call : shard.calls) {
    if (wanted.contains(call.thread)) requests[call.thread].calls.push_back(call.time.begin);
  }
  for (const TaskId id : shard.tasks.ids()) {
    const Task& task = shard.tasks[id];
    if (!task.launch || !task.is_work()) continue;
    const ThreadId thread = shard.calls[task.launch].thread;
    if (wanted.contains(thread)) requests[thread].tasks.push_back(id);
  }
  for (Requests& own : requests)
    sort_runs(own.tasks, {}, [&](TaskId id) { return shard.tasks[id].time.end; });
  return requests;
}

/// Two or more sleeps, with no call and little work between them.
std::vector<PollingLoop> find_loops(std::span<const Span> sleeps, std::span<const Time> calls) {
  std::vector<PollingLoop> loops;
  for (std::size_t index = 1; index < sleeps.size(); ++index) {
    const Interval last = sleeps[index - 1].time;
    const auto [time, caller] = sleeps[index];
    const auto call = std::ranges::lower_bound(calls, last.begin);
    if (caller != sleeps[index - 1].path || time.begin - last.end > time.length() ||
        (call != calls.end() && *call < time.end))
      continue;
    const bool goes_on = !loops.empty() && loops.back().time.end == last.end;
    if (!goes_on) loops.push_back({last, caller, {}});
    loops.back().time.end = time.end;
    loops.back().period = time.end - last.end;
  }
  return loops;
}

/// The loops at one place, while a task of their thread is unfinished.
struct Place {
  Duration time{};
  Duration stopped_by_task{};
  std::vector<SpinWait> waits;
};

std::vector<SpinWait> find_waits(const Shard& shard, ThreadId thread, std::span<const PollingLoop> loops,
                                 std::span<const TaskId> tasks) {
  const auto end_of = [&](TaskId task) { return shard.tasks[task].time.end; };
  std::map<PathId, Place> places;
  for (const PollingLoop& loop : loops) {
    const auto later = std::ranges::upper_bound(tasks, loop.time.end + longest_head_start, {}, end_of);
    const bool one_ends = later != tasks.begin() && end_of(later[-1]) > loop.time.begin;
    const bool one_outlasts =
        later != tasks.end() && shard.calls[shard.tasks[*later].launch].time.begin < loop.time.begin;
    if (!one_ends && !one_outlasts) continue;
    Place& place = places[loop.caller];
    place.time += loop.time.length();
    if (!one_ends) continue;

    const Time end = end_of(later[-1]);
    // Where tasks end often, one always does during the last sleep.
    if (loop.time.end - end > loop.longest_lag() ||
        (one_outlasts && end_of(*later) - end < telling_factor * loop.longest_lag()))
      continue;
    place.stopped_by_task += loop.time.length();
    place.waits.push_back({loop.time.clip({loop.time.begin, end}), thread, loop.caller, later[-1]});
  }
  std::vector<SpinWait> waits;
  for (const Place& place : places | std::views::values) {
    if (ratio(place.stopped_by_task, place.time) >= least_spinning_share)
      std::ranges::copy(place.waits, std::back_inserter(waits));
  }
  std::ranges::sort(waits, {}, &SpinWait::time);
  return waits;
}

/// What a wait consists of gives way to it. The rest of its last sleep stays.
void cut_out(std::span<const SpinWait> waits, std::vector<Span>& spans) {
  std::vector<Span> kept;
  for (Span span : spans) {
    const std::span<const SpinWait> met = overlapping(waits, span.time, &SpinWait::time);
    if (!met.empty() && met.front().time.begin <= span.time.begin) span.time.begin = met.front().time.end;
    if (!met.empty() && met.back().time.end > span.time.end) span.time.end = met.back().time.begin;
    if (met.empty() || !span.time.empty()) kept.push_back(span);
  }
  spans = std::move(kept);
}

}  // namespace

void infer_results_of_queries(Shard& shard, const CallTree& paths, Health& health) {
  const auto all_series = find_query_series(shard, paths);
  if (all_series.empty()) return;
  Table<ThreadId, Requests> requests = requests_of(all_series, shard);
  std::map<CallId, TaskId> successes;
  for (const auto& [thread, own] : all_series) {
    std::vector<TaskId>& tasks = requests[thread].tasks;
    std::vector<QueryRun> runs;
    for (const QuerySeries& series : own)
      std::ranges::move(split_at_work(series, tasks, shard), std::back_inserter(runs));
    std::vector<PollingLoop> loops;
    for (const QueryRun& run : runs)
      loops.push_back({run.time, shard.calls[run.queries.back()].path, run.last_round});
    const auto runs_during = [&](Interval time) {
      return overlapping(std::span<const QueryRun>{runs}, time, &QueryRun::time);
    };
    std::erase_if(tasks,
                  [&](TaskId id) { return !runs_during(shard.calls[shard.tasks[id].launch].time).empty(); });
    for (const SpinWait& wait : find_waits(shard, thread, loops, tasks)) {
      const std::span<const QueryRun> met = runs_during(wait.time);
      const std::vector<CallId>& queries = met.front().queries;
      for (const CallId call : queries) shard.calls[call].found_unfinished = call != queries.back();
      successes[queries.back()] = wait.task;
    }
  }
  if (successes.empty()) return;
  health.count(Anomaly::inferred_wait, successes.size());
  const Edges<CallId, TaskId> awaits = std::exchange(shard.awaits, {});
  for (const CallId call : shard.calls.ids()) {
    for (const TaskId task : awaits[call]) shard.awaits.add(call, task);
    if (successes.contains(call)) shard.awaits.add(call, successes[call]);
  }
}

void infer_polling_waits(const Sleeps& sleeps, Shard& shard, CallTree& paths, Health& health) {
  if (shard.tasks.empty() || sleeps.empty()) return;
  const Table<ThreadId, Requests> requests = requests_of(sleeps, shard);
  std::vector<SpinWait> waits;
  for (const auto& [id, spans] : sleeps) {
    const std::vector<SpinWait> own =
        find_waits(shard, id, find_loops(spans, requests[id].calls), requests[id].tasks);
    if (!own.empty()) cut_out(own, shard.threads[id].spans);
    std::ranges::copy(own, std::back_inserter(waits));
  }
  add_spin_calls(std::move(waits), shard, paths, health);
}

}  // namespace hetscope
