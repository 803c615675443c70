#include "analysis/index/poll_loops.hpp"

#include <set>
#include <utility>

#include "analysis/index/query_loops.hpp"
#include "analysis/index/query_order.hpp"
#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

/// A thread's latest tests, at any places, since it last worked or found something finished.
class IdleLoop {
 public:
  /// Returns when the wait for what `next` asks about began.
  Time add(const Call& next, TestResult result, const Timeline& timeline) {
    if (result == TestResult::no_test || failing_.empty() || !stays_idle_until(next, timeline)) {
      failing_.clear();
      begin_ = next.time.begin;
      spare_ = {};
    }
    begin_ = std::min(begin_, next.time.begin);
    last_ = &next;
    if (result == TestResult::unfinished) failing_.insert(next.path);
    const Time begin = failing_.contains(next.path) ? begin_ : next.time.begin;
    if (result == TestResult::finished) failing_.clear();
    return begin;
  }

 private:
  /// Its work is measured against the time that it slept in or between its tests.
  bool stays_idle_until(const Call& next, const Timeline& timeline) {
    const Interval gap{last_->time.end, next.time.begin};
    Duration asleep{};
    for (const Slice& slice : slices_in(timeline, gap)) {
      if (slice.state != ThreadState::running) asleep += slice.time.clip(gap).length();
    }
    const Duration work =
        gap.length() - asleep - thresholds::poll_loop_work - asleep / thresholds::poll_sleep_part;
    const Duration in_poll = last_->is_device_api() ? Duration{} : last_->time.length();
    const Duration spare = spare_ + in_poll / thresholds::poll_call_part - std::max(work, Duration{});
    // A run of MPI's failed tests is one call, which an interrupt may end at any moment.
    spare_ = next.meaning == Meaning::communicate ? spare : Duration{};
    return spare >= Duration{};
  }

  const Call* last_ = nullptr;
  std::set<PathId> failing_;
  Time begin_;
  Duration spare_{};  // what the earlier tests allow for work, and has not been used
};

/// A loop over several tasks goes on when one of them has finished. So the wait for the next begins where
/// that task ends, and only the last one is followed by the rest of a round.
class LoopSequence {
 public:
  void add(const Call& call, TestResult result) {
    if (result != TestResult::no_test && call.is_device_api()) tests_.push_back(call.time.begin);
    const bool is_in_vain = result == TestResult::unfinished || result == TestResult::known;
    const bool is_success = result == TestResult::finished && call.meaning == Meaning::test;
    if (!is_in_vain && !is_success) next_begin_ = std::min(next_begin_, call.time.begin);
  }

  /// Returns when its wait begins.
  Time add_loop(Interval loop, Time task_end) {
    const Time begin = loop.begin < next_begin_ ? last_end_ : loop.begin;
    const Duration round = recurring_gap({std::ranges::lower_bound(tests_, loop.begin), tests_.end()});
    tests_.clear();
    last_end_ = std::clamp(task_end, begin, loop.end);
    next_begin_ = loop.end + scaled(round, thresholds::most_rounds_between);
    return begin;
  }

 private:
  std::vector<Time> tests_;        // since the last loop
  Time last_end_;                  // of that loop's wait
  Time next_begin_ = Time::min();  // by which a loop must begin to continue it
};

/// Of each stream, only the last task is kept, which stands for those before it.
void find_tasks_behind_polls(Polling& polling) {
  const Shard& shard = *polling.shard;
  std::vector<TaskId> polled;
  std::ranges::copy_if(shard.tasks.ids(), std::back_inserter(polled),
                       [&](TaskId id) { return polling.lies_in_loop(shard.tasks[id].launch); });
  std::ranges::stable_sort(polled, {}, [&](TaskId id) { return shard.tasks[id].time.begin; });
  for (const TaskId id : polled) {
    std::vector<TaskId> holders;
    const auto add = [&](TaskId holder) {
      const Task& task = shard.tasks[holder];
      const auto same = std::ranges::find_if(holders, [&](TaskId other) {
        return shard.tasks[other].device == task.device && shard.tasks[other].stream == task.stream;
      });
      if (same == holders.end())
        holders.push_back(holder);
      else if (shard.tasks[*same].time.end < task.time.end)
        *same = holder;
    };
    for (const TaskId need : shard.needs[id]) polling.visit_holders(need, add);
    polling.behind[id] = std::move(holders);
  }
}

/// When the wait in each loop begins, by the call that ends it.
std::map<CallId, Time> judge_loops(std::span<const QueryLoop> loops, std::optional<Assumption> assumption,
                                   std::vector<Doubt>& doubts) {
  std::map<CallId, Time> begins;
  for (const auto& [time, success, work_end, waits, unless] : loops) {
    const bool is_reversed = unless && unless == assumption;
    begins[success] = waits != is_reversed ? time.begin : work_end;
    if (unless) doubts.push_back({*unless, {time.begin, work_end}, success});
  }
  return begins;
}

}  // namespace

Polling find_poll_loops(const Rank& rank, const CallTree& paths, std::optional<Assumption> assumption) {
  const Shard& shard = *rank.shard;
  Polling polling{&shard};
  polling.wait_begins.reserve(shard.calls.size());
  for (const Call& call : shard.calls) polling.wait_begins.add(call.time.begin);
  const Table<CallId, TestResult> results = find_test_results(shard);
  if (results.empty()) return polling;

  const std::vector<QueryLoop> query_loops = find_query_loops(rank, results, paths);
  const std::map<CallId, Time> judged = judge_loops(query_loops, assumption, polling.doubts);
  Table<ThreadId, IdleLoop> idle(shard.threads.size());
  Table<ThreadId, LoopSequence> sequences(shard.threads.size());
  Table<ThreadId, std::vector<Interval>> loops(shard.threads.size());
  for (const CallId id : shard.calls.ids()) {
    const Call& call = shard.calls[id];
    const Time idle_since = idle[call.thread].add(call, results[id], rank.timelines[call.thread]);
    sequences[call.thread].add(call, results[id]);
    const auto loop = judged.find(id);
    if (loop == judged.end() && call.is_device_api() && results[id] != TestResult::finished) continue;
    Time& begin = polling.wait_begins[id];
    begin = std::min(begin, loop != judged.end() ? loop->second : idle_since);
    if (!call.is_device_api() || begin == call.time.begin) continue;
    loops[call.thread].push_back({begin, call.time.begin});
    Time task_end = begin;
    for (const TaskId task : shard.awaits[id]) task_end = std::max(task_end, shard.tasks[task].time.end);
    begin = sequences[call.thread].add_loop({begin, call.time.end}, task_end);
  }
  for (std::vector<Interval>& own : loops) polling.loops.add(IntervalSet{std::move(own)});
  find_tasks_behind_polls(polling);
  find_queries_in_turn(results, paths, assumption == Assumption::any_order, polling);
  return polling;
}

}  // namespace hetscope
