#include "importers/correlated/spin_waits.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/sort_runs.hpp"
#include "base/statistics.hpp"
#include "importers/common/spin_calls.hpp"

namespace hetscope::correlated {
namespace {

using namespace std::chrono_literals;

/// No task ends sooner after its launch.
constexpr Duration shortest_spin = 4us;
/// A thread may seem to go on before its task ends, since a kernel sets the flag first, and since the two
/// clocks differ.
constexpr Duration longest_head_start = 5us;
/// The next task ends so many times as long after the awaited one as the thread goes on.
constexpr int telling_factor = 10;
/// Of the silent time at one place.
constexpr double least_spinning_share = 2.0 / 3;
/// Work hardly ever ends within this part of its length after a task, and seldom within the second.
constexpr double unlikely_lag = 1.0 / 200;
constexpr double suspicious_lag = 1.0 / 20;
/// A thread takes about as long to see a flag at one place as at another.
constexpr Duration like_lags = 500ns;
/// So many silences can show that they keep pace with their tasks.
constexpr std::size_t fewest_paced_spins = 8;
/// How much the lag may change with the time that the task takes. Work that grows with its task could pass
/// for a spin, so a lag that has room for work must be steadier.
constexpr Duration longest_reaction = 20us;
constexpr double steepest_reaction = 1.0 / 2;
constexpr double steepest_lag = 1.0 / 10;

/// Calls `visit(time, inside, after)` for each stretch in which no span begins or ends, with the paths of the
/// span around it and of the one that last began or ended.
template <class Visit>
void visit_silences(std::span<const Span> spans, const Visit& visit) {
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

/// A silence in which a task ends.
struct Silence {
  Time begin;
  Duration left{};  ///< until the task ends
  Duration lag{};   ///< from then until the thread goes on
  TaskId task;
  Duration turnaround{};  ///< of the task, from its launch to its end
};

Duration quartile_of(std::span<const Silence> silences, int number, Duration Silence::* figure) {
  std::vector<Duration> all;
  std::ranges::transform(silences, std::back_inserter(all), figure);
  return quartile(all, number);
}

/// Whether the thread goes on later by as much as its task ends later. The lag of work would shrink instead.
/// This compares the silences whose tasks have less time left with the others.
bool keeps_pace(std::vector<Silence> silences) {
  if (silences.size() < fewest_paced_spins) return false;
  std::ranges::stable_sort(silences, {}, &Silence::left);
  const auto rise_of = [&](Duration Silence::* figure) {
    const std::size_t half = silences.size() / 2;
    return quartile_of(std::span{silences}.last(half), 2, figure) -
           quartile_of(std::span{silences}.first(half), 2, figure);
  };
  // Older traces have only whole microseconds, which hide small differences.
  const bool is_rounded =
      std::ranges::all_of(silences, [](const Silence& own) { return own.lag % 1us == 0us; });
  const Duration spread = quartile_of(silences, 3, &Silence::lag) - quartile_of(silences, 1, &Silence::lag);
  const Duration two_errors = scaled(spread, 4 / std::sqrt(silences.size())) + (is_rounded ? 1us : 0us);
  const bool is_reaction = quartile_of(silences, 2, &Silence::lag) <= longest_reaction;
  // In a loop on a timer, only the silence's begin varies, and its end follows the timer.
  const Duration delay = std::min(rise_of(&Silence::left), rise_of(&Silence::turnaround));
  return std::chrono::abs(rise_of(&Silence::lag)) + two_errors <
         scaled(delay, is_reaction ? steepest_reaction : steepest_lag);
}

/// The silences that follow the launch of the same task, and then the same span, while a task is unfinished.
struct Place {
  Duration time{};
  std::vector<Silence> silences;  ///< those in which a task ends

  /// Whether most of the time is in silences that go on for at most that part of their length after their
  /// task.
  [[nodiscard]] bool ends_within(double part) const {
    Duration prompt{};
    for (const Silence& own : silences) {
      const Duration length = own.left + own.lag;
      if (ratio(std::max(own.lag, longest_head_start), length) <= part) prompt += length;
    }
    return ratio(prompt, time) >= least_spinning_share;
  }

  [[nodiscard]] bool ends_after_tasks() const { return ends_within(INFINITY); }

  [[nodiscard]] bool proves_spinning() const {
    return ends_within(unlikely_lag) || (ends_after_tasks() && keeps_pace(silences));
  }

  [[nodiscard]] bool lags_by(Duration lag) const {
    return ends_after_tasks() && std::chrono::abs(quartile_of(silences, 2, &Silence::lag) - lag) <= like_lags;
  }
};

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
    Place& place = places_[{last_launched_, inside, after}];
    place.time += silence.length();
    const TaskId task = ended_in(silence);
    if (!task) return;
    const Task& own = shard_.tasks[task];
    const Time end = own.time.end;
    const Time launched = own.launch ? shard_.calls[own.launch].time.end : own.time.begin;
    place.silences.push_back({silence.begin, end - silence.begin, silence.end - end, task, end - launched});
  }

  void finish(std::vector<SpinWait>& found) const {
    std::vector<Silence> proven;
    for (const Place& place : places_ | std::views::values) {
      if (place.proves_spinning()) std::ranges::copy(place.silences, std::back_inserter(proven));
    }
    if (proven.empty()) return;
    // A thread that spins at one place is likely to at others, where less evidence will do.
    const Duration reaction = quartile_of(proven, 2, &Silence::lag);
    for (const auto& [paths, place] : places_) {
      if (!place.ends_within(suspicious_lag) && !place.lags_by(reaction) && !place.proves_spinning())
        continue;
      for (const auto& [begin, left, lag, task, turnaround] : place.silences)
        found.push_back({{begin, begin + left + std::min(lag, Duration{})}, thread_, paths[1], task});
    }
  }

 private:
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
  std::map<std::array<PathId, 3>, Place> places_;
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

}  // namespace

void infer_spin_waits(Shard& shard, CallTree& paths, Health& health) {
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
    visit_silences(thread.ranges.empty() ? thread.spans : with_ranges,
                   [&](Interval time, PathId inside, PathId after) {
                     if (time.length() >= shortest_spin && is_user_code(paths.frame(inside).origin))
                       finder.add(time, inside, after);
                   });
    finder.finish(waits);
  }
  add_spin_calls(std::move(waits), shard, paths, health);
}

}  // namespace hetscope::correlated
