#include "importers/correlated/spin_waits.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "base/sort_runs.hpp"
#include "importers/common/polling_waits.hpp"
#include "importers/common/spin_calls.hpp"
#include "importers/common/spin_evidence.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::correlated {
namespace {

using namespace std::chrono_literals;

/// No task ends sooner after its launch.
constexpr Duration shortest_spin = 4us;
/// The next task ends so many times as long after the awaited one as the thread goes on.
constexpr int telling_factor = 10;
/// With fewer, the samples cannot show that a function ends too promptly after a task for chance.
constexpr int fewest_spinning_samples = 200;

/// Calls `visit(time, inside, after)` for each stretch in which no span begins or ends, with the paths of the
/// span around it and of the one that last began or ended.
template <class Visit>
void visit_silences(std::span<const Span> spans, const Visit& visit) {
  if (spans.empty()) return;
  std::vector<Span> open{{{Time::min(), Time::max()}, CallTree::root}};
  Time reach = spans.front().time.begin;
  PathId after;
  const auto pass = [&](Time edge, PathId of) {
    visit({std::exchange(reach, edge), edge}, open.back().path, std::exchange(after, of));
  };
  const auto close_until = [&](Time time) {
    for (; open.size() > 1 && open.back().time.end <= time; open.pop_back())
      pass(open.back().time.end, open.back().path);
  };
  for (const Span& span : spans) {
    close_until(span.time.begin);
    pass(span.time.begin, span.path);
    open.push_back(span);
  }
  close_until(Time::max());
}

/// Calls `visit(time, function)` for each long stretch of `silence` in which all samples find the same
/// function, and after which they find another.
template <class Visit>
void visit_sampled_stretches(std::span<const Sample> samples, Interval silence, const Visit& visit) {
  const auto end = std::ranges::lower_bound(samples, silence.end, {}, &Sample::time);
  for (auto first = std::ranges::lower_bound(samples, silence.begin, {}, &Sample::time); first != end;) {
    const auto other = std::find_if(first, end, [&](const Sample& own) { return own.path != first->path; });
    if (other != end && other - first >= fewest_spinning_samples)
      visit({first->time, other->time}, first->path);
    first = other;
  }
}

/// Goes through one thread's silences, in their order.
class SpinFinder {
 public:
  /// `launched` is in the order of the launches, and `wait_ends` is sorted.
  SpinFinder(const Shard& shard, ThreadId thread, std::span<const TaskId> launched,
             std::span<const Time> wait_ends)
      : shard_(shard), thread_(thread), coming_(launched), wait_ends_(wait_ends) {}

  void add(Interval silence, PathId inside, PathId after) {
    advance(silence.begin);
    if (unfinished_.empty()) return;
    Silences& own = places_[{last_launched_, inside, after}];
    own.time += silence.length();
    if (const TaskId task = ended_in(silence)) own.ended.emplace_back(shard_, silence, task);
  }

  void finish(std::vector<SpinWait>& found) const {
    std::vector<Silence> proven;
    for (const Silences& own : places_ | std::views::values) {
      if (own.prove_waiting()) std::ranges::copy(own.ended, std::back_inserter(proven));
    }
    if (proven.empty()) return;
    // A thread that spins at one place is likely to at others, where less evidence will do.
    const Duration reaction = median_lag(proven);
    for (const auto& [place, own] : places_) {
      if (!own.suggest_waiting() && !own.lag_by(reaction)) continue;
      for (const Silence& silence : own.ended)
        found.push_back({silence.until_task_ends(), thread_, place.inside, silence.task});
    }
  }

 private:
  /// Silences are alike if they follow the launch of the same task, and then the same span.
  struct Place {
    PathId launched;
    PathId inside;
    PathId after;

    auto operator<=>(const Place&) const = default;
  };

  void advance(Time now) {
    while (!unfinished_.empty() && unfinished_.begin()->first <= now) unfinished_.erase(unfinished_.begin());
    for (; !coming_.empty(); coming_ = coming_.subspan(1)) {
      const Task& task = shard_.tasks[coming_.front()];
      if (task.launch && shard_.calls[task.launch].time.begin > now) return;
      last_launched_ = task.path;
      if (task.time.end > now) unfinished_.emplace_hint(unfinished_.end(), task.time.end, coming_.front());
    }
  }

  /// The last task to end. None if tasks end so often that one always does just before, or if another
  /// thread's wait passed the news on.
  [[nodiscard]] TaskId ended_in(Interval silence) const {
    const Time limit = silence.end + longest_head_start;
    if (unfinished_.begin()->first >= limit) return {};
    const auto later = unfinished_.lower_bound({limit, TaskId{0}});
    const auto [end, task] = *std::prev(later);
    const Duration lag = std::max(silence.end - end, longest_head_start);
    if (later != unfinished_.end() && later->first - end < telling_factor * lag) return {};
    const auto wait_end = std::ranges::lower_bound(wait_ends_, end);
    return wait_end != wait_ends_.end() && *wait_end < silence.end ? TaskId{} : task;
  }

  const Shard& shard_;
  ThreadId thread_;
  std::span<const TaskId> coming_;
  std::span<const Time> wait_ends_;
  std::set<std::pair<Time, TaskId>> unfinished_;  // by their ends
  PathId last_launched_;
  std::map<Place, Silences> places_;  // while a task is unfinished
};

/// What was queued before the trace began comes first, for each thread that launches.
Table<ThreadId, std::vector<TaskId>> tasks_by_launcher(const Shard& shard) {
  Table<ThreadId, std::vector<TaskId>> launched(shard.threads.size());
  std::vector<TaskId> earlier;
  Time first_begin = Time::max();
  for (const TaskId id : shard.tasks.ids()) {
    const Task& task = shard.tasks[id];
    if (!task.is_work() || task.is_migration()) continue;
    (task.launch ? launched[shard.calls[task.launch].thread] : earlier).push_back(id);
    if (task.launch) first_begin = std::min(first_begin, task.time.begin);
  }
  std::erase_if(earlier, [&](TaskId id) { return shard.tasks[id].time.begin > first_begin; });
  for (std::vector<TaskId>& own : launched) {
    sort_runs(own, {}, [&](TaskId id) { return shard.tasks[id].launch; });
    if (!own.empty()) own.insert(own.begin(), earlier.begin(), earlier.end());
  }
  return launched;
}

std::vector<Time> ends_of_waits(const Shard& shard) {
  std::vector<Time> ends;
  for (const CallId call : shard.calls.ids()) {
    if (!shard.awaits[call].empty()) ends.push_back(shard.calls[call].time.end);
  }
  sort_runs(ends);
  return ends;
}

/// Of a sleep inside another, as inside a wrapper, only the inner one.
Sleeps find_sleeps(const Shard& shard, const CallTree& paths) {
  // The tree has the paths of all ranks, so only this one's are looked at.
  Table<PathId, std::optional<bool>> is_sleep(paths.size());
  Sleeps sleeps;
  for (const ThreadId id : shard.threads.ids()) {
    for (const auto& [time, path] : shard.threads[id].spans) {
      std::optional<bool>& sleeps_here = is_sleep[path];
      if (!sleeps_here) sleeps_here = frame_names::has_any(paths.frame(path).name, frame_names::any_sleep);
      if (!*sleeps_here) continue;
      std::vector<Span>& own = sleeps[id];
      if (!own.empty() && own.back().time.end > time.begin) own.pop_back();
      own.push_back({time, paths.parent(path)});
    }
  }
  return sleeps;
}

}  // namespace

void infer_spin_waits(Shard& shard, CallTree& paths, Health& health) {
  infer_results_of_queries(shard, paths, health);
  infer_polling_waits(find_sleeps(shard, paths), shard, paths, health);
  const Table<ThreadId, std::vector<TaskId>> launched = tasks_by_launcher(shard);
  const std::vector<Time> wait_ends = ends_of_waits(shard);
  std::vector<SpinWait> waits;
  for (const ThreadId id : shard.threads.ids()) {
    if (launched[id].empty()) continue;
    const Thread& thread = shard.threads[id];
    std::vector<Span> with_ranges;
    const auto begin = [](const Span& span) { return span.time.begin; };
    if (!thread.ranges.empty())
      std::ranges::merge(thread.ranges, thread.spans, std::back_inserter(with_ranges), {}, begin, begin);

    SpinFinder finder{shard, id, launched[id], wait_ends};
    visit_silences(with_ranges.empty() ? thread.spans : with_ranges,
                   [&](Interval time, PathId inside, PathId after) {
                     if (time.length() < shortest_spin || !is_user_code(paths.frame(inside).origin)) return;
                     // The samples tell a spin from the work that follows it.
                     visit_sampled_stretches(thread.samples, time, [&](Interval stretch, PathId function) {
                       finder.add(stretch, function, after);
                       time.begin = stretch.end;
                     });
                     finder.add(time, inside, after);
                   });
    finder.finish(waits);
  }
  add_spin_calls(std::move(waits), shard, paths, health);
}

}  // namespace hetscope::correlated
