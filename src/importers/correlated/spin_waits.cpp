#include "importers/correlated/spin_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/interval_set.hpp"
#include "base/sort_runs.hpp"
#include "importers/common/spin_calls.hpp"
#include "importers/common/spin_evidence.hpp"

namespace hetscope::correlated {
namespace {

using namespace std::chrono_literals;

/// No task ends sooner after its launch.
constexpr Duration shortest_spin = 4us;
/// The next task ends so many times as long after the awaited one as the thread goes on.
constexpr int telling_factor = 10;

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

/// Goes through one thread's silences, in their order.
class SpinFinder {
 public:
  /// `launched` is in the order of the launches, and `wait_ends` is sorted.
  SpinFinder(const Shard& shard, ThreadId thread, std::span<const TaskId> launched,
             std::span<const Time> wait_ends)
      : shard_(shard), thread_(thread), coming_(launched), wait_ends_(wait_ends) {}

  /// `polls` if the thread sleeps again and again in it.
  void add(Interval silence, PathId inside, PathId after, bool polls) {
    advance(silence.begin);
    if (unfinished_.empty()) return;
    Silences& own = places_[{last_launched_, inside, after, polls}];
    own.time += silence.length();
    if (const TaskId task = ended_in(silence)) own.ended.emplace_back(shard_, silence, task);
  }

  void finish(std::vector<SpinWait>& found) const {
    std::vector<Silence> proven;
    for (const Silences& own : places_ | std::views::values) {
      if (own.prove_waiting()) std::ranges::copy(own.ended, std::back_inserter(proven));
    }
    // A thread that spins at one place is likely to at others, where less evidence will do.
    const bool spins = !proven.empty();
    const Duration reaction = spins ? median_lag(proven) : Duration{};
    for (const auto& [place, own] : places_) {
      const bool waits =
          spins ? own.suggest_waiting() || own.lag_by(reaction) : place.polls && own.suggest_waiting();
      if (!waits) continue;
      for (const Silence& silence : own.ended)
        found.push_back(
            {place.polls ? silence.time() : silence.until_task_ends(), thread_, place.inside, silence.task});
    }
  }

 private:
  /// Silences are alike if they follow the launch of the same task, and then the same span.
  struct Place {
    PathId launched;
    PathId inside;
    PathId after;
    bool polls = false;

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

/// The sleeps that follow, or are followed by, one of the same path.
std::vector<Span> find_polls(std::span<const Span> spans, const CallTree& paths) {
  const auto repeats = [&](std::size_t index) {
    return index > 0 && index < spans.size() && spans[index].path == spans[index - 1].path &&
           paths.frame(spans[index].path).name.find("sleep") != std::string::npos;
  };
  std::vector<Span> polls;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    if (repeats(index) || repeats(index + 1)) polls.push_back(spans[index]);
  }
  return polls;
}

void erase_spans(std::span<const Span> unwanted, std::vector<Span>& spans) {
  std::erase_if(spans, [&](const Span& span) {
    const bool is_next =
        !unwanted.empty() && unwanted.front().time == span.time && unwanted.front().path == span.path;
    if (is_next) unwanted = unwanted.subspan(1);
    return is_next;
  });
}

/// The sleeps that a wait consists of give way to it.
void erase_polls_in(std::span<const SpinWait> waits, std::vector<Span> polls, Thread& thread) {
  std::vector<Interval> times;
  std::ranges::transform(waits, std::back_inserter(times), &SpinWait::time);
  const IntervalSet waiting{std::move(times)};
  std::erase_if(polls, [&](const Span& poll) { return waiting.parts_in(poll.time).empty(); });
  erase_spans(polls, thread.spans);
}

}  // namespace

void infer_spin_waits(Shard& shard, CallTree& paths, Health& health) {
  const Table<ThreadId, std::vector<TaskId>> launched = tasks_by_launcher(shard);
  const std::vector<Time> wait_ends = ends_of_waits(shard);
  std::vector<SpinWait> waits;
  for (const ThreadId id : shard.threads.ids()) {
    if (launched[id].empty()) continue;
    Thread& thread = shard.threads[id];
    std::vector<Span> polls = find_polls(thread.spans, paths);
    const bool is_plain = thread.ranges.empty() && polls.empty();
    std::vector<Span> edited;
    const auto begin = [](const Span& span) { return span.time.begin; };
    if (!is_plain)
      std::ranges::merge(thread.ranges, thread.spans, std::back_inserter(edited), {}, begin, begin);
    erase_spans(polls, edited);

    SpinFinder finder{shard, id, launched[id], wait_ends};
    visit_silences(is_plain ? thread.spans : edited, [&](Interval time, PathId inside, PathId after) {
      if (time.length() >= shortest_spin && is_user_code(paths.frame(inside).origin))
        finder.add(time, inside, after,
                   !overlapping(std::span<const Span>{polls}, time, &Span::time).empty());
    });
    const std::size_t known = waits.size();
    finder.finish(waits);
    if (!polls.empty()) erase_polls_in(std::span{waits}.subspan(known), std::move(polls), thread);
  }
  add_spin_calls(std::move(waits), shard, paths, health);
}

}  // namespace hetscope::correlated
