#include "importers/correlated/spin_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/sort_runs.hpp"
#include "base/statistics.hpp"
#include "importers/common/spin_calls.hpp"

namespace hetscope::correlated {
namespace {

using namespace std::chrono_literals;

/// The code between two calls often takes as long as this.
constexpr Duration shortest_spin = 50us;
/// A thread goes on so soon after its task ends. It may seem to come first, since a kernel sets the flag
/// before it ends, and since the two clocks differ.
constexpr Duration longest_reaction = 50us;
constexpr Duration longest_head_start = 5us;
/// A silence, and the time until another task ends, are so many times as long as that reaction.
constexpr int telling_factor = 10;
/// Were the thread working, its reactions would vary at least as much as its silences. They vary by this
/// part.
constexpr int reaction_spread_part = 4;
/// So many silences at one place must end with a task, and this share of all that are there.
constexpr std::size_t fewest_spins = 8;
constexpr double least_spinning_share = 2.0 / 3;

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

Duration spread_of(std::vector<Duration> times) {
  const Duration low = quartile(times, 1);
  return quartile(times, 3) - low;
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
    Place& place = places_[{last_launched_, inside, after}];
    ++place.silences;
    if (const TaskId task = ended_with(silence)) place.waits.push_back({silence, thread_, inside, task});
  }

  void finish(std::vector<SpinWait>& found) const {
    for (const Place& place : places_ | std::views::values) {
      if (follows_tasks(place)) std::ranges::copy(place.waits, std::back_inserter(found));
    }
  }

 private:
  /// The silences that follow the launch of the same task, and then the same span.
  struct Place {
    std::size_t silences = 0;
    std::vector<SpinWait> waits;  ///< those that end with a task
  };

  void advance(Time now) {
    unfinished_.erase(unfinished_.begin(), unfinished_.lower_bound({now, TaskId{0}}));
    for (; !coming_.empty(); coming_ = coming_.subspan(1)) {
      const Task& task = shard_.tasks[coming_.front()];
      if (shard_.calls[task.launch].time.begin > now) return;
      last_launched_ = task.path;
      if (task.time.end >= now) unfinished_.emplace(task.time.end, coming_.front());
    }
  }

  /// None if tasks end so often that one would have by chance, or if another thread's wait passed the news
  /// on.
  [[nodiscard]] TaskId ended_with(Interval silence) const {
    const auto later = unfinished_.lower_bound({silence.end + longest_head_start, TaskId{0}});
    if (later == unfinished_.begin()) return {};
    const auto [end, task] = *std::prev(later);
    const Duration lag = std::max(silence.end - end, longest_head_start);
    const bool is_prompt = lag <= std::min(longest_reaction, silence.length() / telling_factor);
    const bool stands_alone = later == unfinished_.end() || later->first - end >= telling_factor * lag;
    const auto wait_end = std::ranges::lower_bound(wait_ends_, end);
    const bool is_relayed = wait_end != wait_ends_.end() && *wait_end < silence.end;
    return is_prompt && stands_alone && !is_relayed ? task : TaskId{};
  }

  /// Work of a fixed length may happen to match its task, but would not keep pace when that varies.
  [[nodiscard]] bool follows_tasks(const Place& place) const {
    if (place.waits.size() < fewest_spins ||
        static_cast<double>(place.waits.size()) < least_spinning_share * static_cast<double>(place.silences))
      return false;
    std::vector<Duration> lengths;
    std::vector<Duration> lags;
    for (const SpinWait& wait : place.waits) {
      lengths.push_back(wait.time.length());
      lags.push_back(wait.time.end - shard_.tasks[wait.task].time.end);
    }
    // Older traces have only whole microseconds, which hide how much the lags vary.
    const bool is_rounded = std::ranges::all_of(lags, [](Duration lag) { return lag % 1us == 0us; });
    return spread_of(std::move(lengths)) / reaction_spread_part >
           std::max<Duration>(spread_of(std::move(lags)), is_rounded ? 1us : 0us);
  }

  const Shard& shard_;
  ThreadId thread_;
  std::span<const TaskId> coming_;
  std::span<const Time> wait_ends_;
  std::set<std::pair<Time, TaskId>> unfinished_;  // by their ends
  PathId last_launched_;
  std::map<std::array<PathId, 3>, Place> places_;
};

Table<ThreadId, std::vector<TaskId>> tasks_by_launcher(const Shard& shard) {
  Table<ThreadId, std::vector<TaskId>> launched(shard.threads.size());
  for (const TaskId id : shard.tasks.ids()) {
    const Task& task = shard.tasks[id];
    if (task.is_work() && task.launch) launched[shard.calls[task.launch].thread].push_back(id);
  }
  for (std::vector<TaskId>& own : launched)
    sort_runs(own, {}, [&](TaskId id) { return shard.tasks[id].launch; });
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
    if (launched[id].size() < fewest_spins) continue;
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
