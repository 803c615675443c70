#include "importers/recording/host/thread_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/sort_runs.hpp"

namespace hetscope::recording {
namespace {

using format::Reason;

class Finder {
 public:
  Finder(const ProcessLog& log, const Family& family, Stacks& stacks, Teams& teams)
      : log_(log), family_(family), stacks_(stacks), teams_(teams) {
    for (const auto& [number, thread] : log.threads) {
      const std::optional<format::ThreadEvent> creation = creation_of(thread);
      if (creation && thread.end) ends_[{creation->subject, *thread.end}] = number;
    }
  }

  std::vector<ThreadWait> find() && {
    for (const auto& [number, thread] : log_.threads) {
      for (const format::Wait& wait : thread.waits) {
        if (wait.reason < Reason::read_pipe) add(number, wait);
      }
      add_waits_for_family(number, thread);
      add_time_in_pool(number, thread);
    }
    sort_runs(waits_, {},
              [](const ThreadWait& wait) { return std::pair{wait.time.begin, -wait.time.length()}; });
    drop_inner_waits();
    return std::move(waits_);
  }

 private:
  void add(Field thread, const format::Wait& logged) {
    ThreadWait wait{.time = to_interval(logged.begin, logged.duration), .thread = thread};
    const Teams::Team* team = teams_.find(logged.partner);
    switch (logged.reason) {
      case Reason::signalled: wait.meaning = Meaning::stand_by; [[fallthrough]];
      case Reason::released:
        if (!find_waker(logged, wait)) return;
        break;
      case Reason::timed_out:
        wait.meaning = Meaning::stand_by;
        wait.timed_out = true;
        break;
      case Reason::joined: find_joined(logged.partner, wait); break;
      case Reason::barrier: wait.barrier = logged.partner; break;
      case Reason::closed:
        if (team != nullptr) add_closing_barrier(thread, wait.time, logged.partner, *team);
        return;
      case Reason::forked:
        if (team != nullptr) wait.path = team->fork_path;
        break;
      default: break;
    }
    if (!wait.path) wait.path = teams_.path_of(logged.stack, thread, wait.time.begin);
    waits_.push_back(wait);
  }

  /// False if a device's runtime held a lock. That wait stays with the samples.
  bool find_waker(const format::Wait& logged, ThreadWait& wait) const {
    const Time woken = to_time(std::min(logged.woken, logged.begin + logged.duration));
    const auto waker = log_.threads.find(logged.partner);
    if (waker == log_.threads.end() || !is_runtime(waker->second)) {
      wait.cause = {woken, &log_, logged.partner};
      return true;
    }
    wait.woken_by_runtime = woken;
    return logged.reason == Reason::signalled;
  }

  /// A handle is used again once its thread is joined.
  void find_joined(Field handle, ThreadWait& join) const {
    const auto after = ends_.upper_bound({handle, join.time.end});
    if (after == ends_.begin()) return;
    const auto last = std::prev(after);
    if (last->first.first == handle) join.cause = {last->first.second, &log_, last->second};
  }

  /// One whose cause was not recorded stays with the samples, as I/O. So do polls that run out of time,
  /// unless they go on until one has a cause.
  void add_waits_for_family(Field number, const LoggedThread& thread) {
    std::optional<Field> answered_poll;  // its stack
    for (const format::Wait& logged : thread.waits | std::views::reverse) {
      if (logged.reason < Reason::read_pipe || logged.reason > Reason::reaped) continue;
      ThreadWait wait{.time = to_interval(logged.begin, logged.duration),
                      .thread = number,
                      .meaning = Meaning::stand_by,
                      .timed_out = logged.reason == Reason::polled_pipe};
      if (!wait.timed_out) {
        wait.cause = family_.cause_of(log_, logged);
        answered_poll = wait.cause ? std::optional{logged.stack} : std::nullopt;
      }
      if (answered_poll != logged.stack) continue;
      wait.path = teams_.path_of(logged.stack, number, wait.time.begin);
      waits_.push_back(wait);
    }
  }

  void add_closing_barrier(Field thread, Interval time, Field id, const Teams::Team& team) {
    waits_.push_back({.time = time,
                      .thread = thread,
                      .path = stacks_.call_beside(team.fork_path, format::closing_barrier),
                      .barrier = id});
  }

  /// A worker does not see its team's closing barrier end. It is idle from when the leader leaves that.
  void add_time_in_pool(Field number, const LoggedThread& thread) {
    const std::span<const Teams::Part> parts = teams_.parts_of(number);
    if (parts.empty()) return;
    if (const auto creation = creation_of(thread)) add_idle(number, to_time(creation->time), &parts.front());
    for (const Teams::Part& part : parts) {
      if (!part.end) continue;
      const Teams::Part* next = &part == &parts.back() ? nullptr : &part + 1;
      const Teams::Team* team = teams_.find(part.team);
      Time idle_since = *part.end;
      if (team != nullptr && team->end) {
        idle_since = std::max(idle_since, std::min(*team->end, end_of_idling(number, next)));
        add_closing_barrier(number, {*part.end, idle_since}, part.team, *team);
      }
      add_idle(number, idle_since, next);
    }
  }

  [[nodiscard]] Time end_of_idling(Field thread, const Teams::Part* next) const {
    return next != nullptr ? next->begin : log_.threads.at(thread).end.value_or(log_.time.end);
  }

  void add_idle(Field thread, Time since, const Teams::Part* next) {
    ThreadWait wait{
        .time = {since, end_of_idling(thread, next)}, .thread = thread, .meaning = Meaning::stand_by};
    if (wait.time.empty()) return;
    wait.path = stacks_.call_beside({}, "omp idle");
    if (const Teams::Team* team = next != nullptr ? teams_.find(next->team) : nullptr)
      wait.cause = {std::min(team->fork.end, wait.time.end), &log_, team->leader};
    waits_.push_back(wait);
  }

  /// Such as the threads that a fork creates, and the locks of a runtime.
  void drop_inner_waits() {
    std::unordered_map<Field, Time> reach;
    std::erase_if(waits_, [&](const ThreadWait& wait) {
      Time& end = reach[wait.thread];
      if (wait.time.begin < end) return true;
      end = wait.time.end;
      return false;
    });
  }

  const ProcessLog& log_;
  const Family& family_;
  Stacks& stacks_;
  Teams& teams_;
  std::map<std::pair<Field, Time>, Field> ends_;  // the threads, by handle and end
  std::vector<ThreadWait> waits_;
};

}  // namespace

std::vector<ThreadWait> find_thread_waits(const ProcessLog& log, const Family& family, Stacks& stacks,
                                          Teams& teams) {
  return Finder{log, family, stacks, teams}.find();
}

/// All of a round begin before any of it ends, and the next round begins only after that.
std::vector<Barrier> find_barriers(std::span<const ThreadWait> waits, std::span<const CallId> calls) {
  struct Round {
    std::size_t index = 0;
    Time first_end = Time::min();
  };
  std::unordered_map<Field, Round> open_rounds;
  std::vector<Barrier> barriers;
  for (std::size_t i = 0; i < waits.size(); ++i) {
    if (waits[i].barrier == 0) continue;
    Round& round = open_rounds[waits[i].barrier];
    if (waits[i].time.begin >= round.first_end) {
      round = {barriers.size(), Time::max()};
      barriers.emplace_back();
    }
    round.first_end = std::min(round.first_end, waits[i].time.end);
    barriers[round.index].push_back(calls[i]);
  }
  return barriers;
}

bool is_runtime(const LoggedThread& thread) {
  return thread.start && thread.start->role == format::Role::device_runtime;
}

std::optional<format::ThreadEvent> creation_of(const LoggedThread& thread) {
  const bool is_known =
      !thread.events.empty() && thread.events.front().milestone == format::Milestone::created;
  return is_known ? std::optional{thread.events.front()} : std::nullopt;
}

}  // namespace hetscope::recording
