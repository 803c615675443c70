#include "importers/common/query_runs.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/statistics.hpp"
#include "importers/common/spin_evidence.hpp"
#include "trace/operator_paths.hpp"

namespace hetscope {
namespace {

constexpr std::size_t fewest_repeats = 2;
/// The tasks that a loop launches take at most this part of its time, or at most so many times as long as in
/// the round before. More than that belongs to the next loop.
constexpr int task_part = 10;
constexpr int like_rounds = 2;
/// A pause of so many rounds after a task's end is work that its success led to.
constexpr int least_rounds_of_work = 3;
/// Below this, a pause may be an interrupt.
constexpr Duration least_work = std::chrono::microseconds{50};

struct Queries {
  std::span<const CallId> calls;
  std::span<const Time> begins;
};

/// The queries of one round follow each other much sooner than the rounds do.
QueryRun run_of(Queries queries, const Shard& shard) {
  const Interval time = shard.calls[queries.calls.front()].time.hull(shard.calls[queries.calls.back()].time);
  const Duration least_pause = recurring_gap(queries.begins) / 2;
  const auto pause = std::adjacent_find(queries.begins.rbegin(), queries.begins.rend() - 2,
                                        [&](Time one, Time before) { return one - before >= least_pause; });
  return {{queries.calls.begin(), queries.calls.end()}, time, time.end - pause[1]};
}

/// How many of the queries belong to a loop that stops with the task that ends at `end`; none if it goes on.
/// That cannot be told if the next task ends soon after.
std::size_t queries_until(Time end, Time next_end, std::span<const Time> begins) {
  const auto after = std::ranges::lower_bound(begins, end - longest_head_start);
  const Duration round = recurring_gap({begins.begin(), after});
  const Duration work = std::max(least_work, least_rounds_of_work * round);
  if (after - begins.begin() < 2 || next_end < end + work) return 0;
  const auto last = std::adjacent_find(
      after, begins.end(), [&](Time one, Time next) { return one > end + (2 * round) || next - one > work; });
  if (last == begins.end() || *last > end + (2 * round)) return 0;
  return static_cast<std::size_t>(last + 1 - begins.begin());
}

struct OpenSeries {
  std::vector<CallId> queries;
  std::set<PathId> places;
  Interval pending;     ///< from its first query until the tasks launched before that have ended
  Duration in_tasks{};  ///< of those that it has launched
  Duration in_round{};  ///< the part of that since the last query
  Duration in_last_round{};

  /// Once it has come back to a place, a new place belongs to another loop.
  [[nodiscard]] bool goes_on_with(const Call& query, const Shard& shard) const {
    const Duration round = query.time.begin - shard.calls[queries.back()].time.begin;
    const bool is_pending = pending.contains(query.time.begin);
    const bool launches_little =
        in_round <= round / task_part || (is_pending && in_tasks <= pending.length() / task_part);
    const bool launches_as_before =
        queries.size() == places.size() ? is_pending : in_round <= like_rounds * in_last_round;
    return (launches_little || launches_as_before) &&
           (queries.size() == places.size() || places.contains(query.path));
  }
};

/// The tasks of one call.
struct Launched {
  Duration time{};
  Time end = Time::min();
};

/// Is given one thread's calls in their order.
class SeriesFinder {
 public:
  explicit SeriesFinder(const Shard& shard) : shard_(&shard) {}

  void add_query(CallId id) {
    const Call& call = shard_->calls[id];
    if (!open_.queries.empty() && !open_.goes_on_with(call, *shard_)) close();
    if (open_.queries.empty()) open_ = {.pending = {call.time.begin, last_end_}};
    open_.queries.push_back(id);
    open_.places.insert(call.path);
    open_.in_last_round = std::exchange(open_.in_round, {});
  }

  void add_other(const Call& call, Launched launched) {
    last_end_ = std::max(last_end_, launched.end);
    open_.in_tasks += launched.time;
    open_.in_round += launched.time;
    const bool may_lie_in_loop =
        call.meaning == Meaning::other || call.meaning == Meaning::wait || launched.time > Duration{};
    if (!may_lie_in_loop) close();
  }

  std::vector<QuerySeries> finish() {
    close();
    return std::move(closed_);
  }

 private:
  void close() {
    OpenSeries series = std::exchange(open_, {});
    if (series.queries.size() >= series.places.size() + fewest_repeats)
      closed_.push_back(std::move(series.queries));
  }

  const Shard* shard_;
  Time last_end_ = Time::min();  // of the tasks launched so far
  OpenSeries open_;
  std::vector<QuerySeries> closed_;
};

}  // namespace

std::map<ThreadId, std::vector<QuerySeries>> find_query_series(const Shard& shard, const CallTree& paths) {
  // Inside an operator, PyTorch's allocators ask about each of their events in turn, and wait for none.
  const auto is_unknown = [&](CallId id) {
    const Call& call = shard.calls[id];
    return call.meaning == Meaning::test && !call.found_unfinished && shard.awaits[id].empty() &&
           !operator_on(paths, call.path);
  };
  if (std::ranges::none_of(shard.calls.ids(), is_unknown)) return {};
  std::vector finders(shard.threads.size(), SeriesFinder{shard});
  Table<CallId, Launched> launched(shard.calls.size());
  for (const Task& task : shard.tasks) {
    if (!task.launch || !task.is_work()) continue;
    Launched& own = launched[task.launch];
    own = {own.time + task.time.length(), std::max(own.end, task.time.end)};
  }
  for (const CallId id : shard.calls.ids()) {
    SeriesFinder& finder = finders[shard.calls[id].thread.index()];
    is_unknown(id) ? finder.add_query(id) : finder.add_other(shard.calls[id], launched[id]);
  }
  std::map<ThreadId, std::vector<QuerySeries>> series;
  for (const ThreadId thread : shard.threads.ids()) {
    if (std::vector<QuerySeries> own = finders[thread.index()].finish(); !own.empty())
      series[thread] = std::move(own);
  }
  return series;
}

std::vector<QueryRun> split_at_work(std::span<const CallId> calls, std::span<const TaskId> tasks,
                                    const Shard& shard) {
  std::vector<Time> begins;
  for (const CallId call : calls) begins.push_back(shard.calls[call].time.begin);
  const auto end_of = [&](TaskId task) { return shard.tasks[task].time.end; };
  std::vector<Time> ends;
  for (auto task = std::ranges::lower_bound(tasks, begins.front(), {}, end_of);
       task != tasks.end() && end_of(*task) < begins.back(); ++task) {
    if (shard.calls[shard.tasks[*task].launch].time.begin < begins.front()) ends.push_back(end_of(*task));
  }
  ends.push_back(Time::max());

  std::vector<QueryRun> runs;
  Queries rest{calls, begins};
  const auto take = [&](std::size_t count) {
    if (count > fewest_repeats)
      runs.push_back(run_of({rest.calls.first(count), rest.begins.first(count)}, shard));
    rest = {rest.calls.subspan(count), rest.begins.subspan(count)};
  };
  for (std::size_t at = 1; at < ends.size(); ++at) take(queries_until(ends[at - 1], ends[at], rest.begins));
  take(rest.calls.size());
  std::erase_if(runs, [](const QueryRun& run) { return run.time.empty(); });
  return runs;
}

}  // namespace hetscope
