#include "importers/recording/host/family.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace hetscope::recording {
namespace {

using format::Milestone;
using format::Reason;

std::string_view host_of(const ProcessLog& log) {
  return log.text(log.process.host);
}

/// Of the main thread, unless that left before another.
Family::Cause end_of_process(const ProcessLog& log) {
  Family::Cause last{Time::min(), &log};
  for (const auto& [number, thread] : log.threads) {
    if (!thread.start || thread.start->role == format::Role::device_runtime) continue;
    const Time end = thread.end.value_or(log.time.end);
    if (end > last.time || (end == last.time && thread.start->role == format::Role::main))
      last = {end, &log, number};
  }
  return last;
}

/// Such a program hands the run over to its child, which is no loss. The analysis infers that.
bool only_starts_others(std::string_view program) {
  constexpr std::array<std::string_view, 12> names{"sh",   "bash", "dash", "zsh",     "ksh",  "csh",
                                                   "tcsh", "fish", "time", "timeout", "make", "xargs"};
  return std::ranges::count(names, program) > 0;
}

/// Such a thread passes on what comes from outside, mostly in answer to the thread that it then wakes. An
/// edge from it would hold that one to the times of the run in every replay.
bool is_event_loop(const Thread& thread, const CallTree& paths) {
  Duration polling{};
  for (const Sample& sample : thread.samples) {
    if (paths.frame(sample.path).name.starts_with("epoll_")) polling += sample.weight;
  }
  return 2 * polling > thread.life.length();
}

/// What came long before the end of a wait did not end it.
Interval later_half(Interval wait) {
  return {wait.begin + wait.length() / 2, wait.end};
}

}  // namespace

void Family::add_pairs(const ProcessLog& log) {
  for (const auto& [number, thread] : log.threads) {
    for (const format::ThreadEvent& event : thread.events) {
      if (event.milestone != Milestone::pairs_sockets) continue;
      const Field one = event.subject >> 32U;
      const Field other = event.subject ^ one << 32U;
      pairs_[{host_of(log), format::pipe_out_of_socket(one)}] = format::pipe_into_socket(other);
      pairs_[{host_of(log), format::pipe_out_of_socket(other)}] = format::pipe_into_socket(one);
    }
  }
}

Family::Family(std::span<const ProcessLog> logs) {
  for (const ProcessLog& log : logs) add_pairs(log);
  for (const ProcessLog& log : logs) {
    for (const auto& [number, thread] : log.threads) {
      for (const format::ThreadEvent& event : thread.events) {
        if (event.milestone >= Milestone::writes_pipe && event.milestone <= Milestone::closes_pipe)
          uses_[{host_of(log), joined(log, event.subject), event.milestone}].push_back(
              {to_time(event.time), &log, number});
      }
    }
    const bool is_replaced = std::ranges::count(log.execs, log.process.pid, &format::Exec::pid) > 0;
    const Cause end = end_of_process(log);
    if (is_replaced || end.thread == 0) continue;
    for (const Field pid : {log.process.pid, Field{0}})
      ends_[{host_of(log), log.process.parent_pid, pid}].push_back(end);
  }
  for (Causes& causes : uses_ | std::views::values) std::ranges::stable_sort(causes, {}, &Cause::time);
  for (Causes& causes : ends_ | std::views::values) std::ranges::stable_sort(causes, {}, &Cause::time);
}

std::optional<Family::Cause> Family::cause_of(const ProcessLog& log, const format::Wait& wait) const {
  const Interval time = to_interval(wait.begin, wait.duration);
  if (wait.reason == Reason::reaped) {
    const std::optional<Cause> end = end_of_child(log, wait.partner, time.end);
    // Without its pid, a child that ended before may be any other.
    const bool is_known = end && (wait.partner != 0 || later_half(time).contains(end->time));
    return is_known && !only_starts_others(log.program()) ? end : std::nullopt;
  }

  // The first write ends a wait for data. Room takes many reads, and the end of the data every writer's
  // close.
  const bool needs_data = wait.reason == Reason::read_pipe;
  if (const auto writes = uses_in(time, log, wait.partner, Milestone::writes_pipe);
      needs_data && !writes.empty())
    return writes.front();
  const std::span<const Cause> others = uses_in(later_half(time), log, wait.partner,
                                                needs_data ? Milestone::closes_pipe : Milestone::reads_pipe);
  return others.empty() ? std::nullopt : std::optional{others.back()};
}

Field Family::joined(const ProcessLog& log, Field pipe) const {
  const auto found = pairs_.find({host_of(log), pipe});
  return found == pairs_.end() ? pipe : found->second;
}

std::span<const Family::Cause> Family::uses_in(Interval time, const ProcessLog& log, Field pipe,
                                               Milestone use) const {
  const auto found = uses_.find({host_of(log), joined(log, pipe), use});
  if (found == uses_.end()) return {};
  return {std::ranges::lower_bound(found->second, time.begin, {}, &Cause::time),
          std::ranges::lower_bound(found->second, time.end, {}, &Cause::time)};
}

std::optional<Family::Cause> Family::end_of_child(const ProcessLog& parent, Field child, Time by) const {
  const auto found = ends_.find({host_of(parent), parent.process.pid, child});
  if (found == ends_.end()) return std::nullopt;
  const auto later = std::ranges::upper_bound(found->second, by, {}, &Cause::time);
  return later == found->second.begin() ? std::nullopt : std::optional{*std::prev(later)};
}

void Family::add_wakeups(const CallTree& paths, Shard& shard) const {
  Table<ThreadId, bool> can_be_cause;
  for (const Thread& thread : shard.threads)
    can_be_cause.add(!thread.life.empty() && !is_event_loop(thread, paths));
  for (const auto& [call, cause] : wakeups_) {
    const std::map<Field, ThreadId>& ids = ids_.at(cause.log);
    const auto waker = ids.find(cause.thread);
    if (waker != ids.end() && can_be_cause[waker->second])
      shard.wakeups.push_back({call, waker->second, cause.time});
  }
}

}  // namespace hetscope::recording
