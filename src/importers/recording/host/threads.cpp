#include "importers/recording/host/threads.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "base/sort_runs.hpp"
#include "importers/common/nesting.hpp"
#include "importers/recording/host/thread_waits.hpp"

namespace hetscope::recording {
namespace {

using format::Operation;

Meaning meaning_of(Operation operation) {
  if (format::submits_task(operation)) return Meaning::launch;
  switch (operation) {
    case Operation::wait_queue:
    case Operation::wait_device:
    case Operation::wait_deferred:
    case Operation::wait_events: return Meaning::wait;
    case Operation::test: return Meaning::test;
    case Operation::allocate: return Meaning::allocate;
    case Operation::free: return Meaning::free;
    case Operation::build: return Meaning::build;
    case Operation::communicate: return Meaning::communicate;
    default: return Meaning::other;
  }
}

Thread make_thread(const ProcessLog& log, const LoggedThread& logged) {
  const format::ThreadStart start = logged.start.value_or(format::ThreadStart{});
  Thread thread{.process = static_cast<std::int64_t>(log.process.pid),
                .os_id = static_cast<std::int64_t>(start.os_id),
                .is_main = start.role == format::Role::main};
  if (is_runtime(logged)) return thread;

  thread.life = {logged.start ? to_time(start.time) : log.time.begin, logged.end.value_or(log.time.end)};
  // Its creator may be waiting for it by the time that it runs.
  if (const auto creation = creation_of(logged)) thread.life.begin = to_time(creation->time);
  if (std::ranges::count(log.notices, format::Problem::event_for_timer, &format::Notice::problem) > 0)
    return thread;
  thread.sample_period =
      std::clamp<Duration>(to_duration(log.process.sample_period), Duration{1}, std::chrono::hours{1});
  return thread;
}

/// If main leaves by pthread_exit, the process waits for its last thread, which then is no bystander.
void hand_over_main(const std::map<Field, ThreadId>& ids, ThreadId main, Shard& shard) {
  if (!main) return;
  ThreadId last = main;
  for (const auto& [number, id] : ids) {
    if (shard.threads[id].life.end > shard.threads[last].life.end) last = id;
  }
  shard.threads[last].is_main = true;
}

/// A callback can make one call inside another.
void nest_spans(Thread& thread, Health& health) {
  const auto overlap = [](const Span& one, const Span& next) { return one.time.end > next.time.begin; };
  if (std::ranges::adjacent_find(thread.spans, overlap) == thread.spans.end()) {
    for (const Span& span : thread.spans) thread.life = thread.life.hull(span.time);
    return;
  }
  std::vector<Interval> times;
  times.reserve(thread.spans.size());
  for (const Span& span : thread.spans) times.push_back(span.time);
  std::vector<Span> nested;
  nested.reserve(times.size());
  nest(times, health, [&](std::size_t index, Interval time, std::size_t /*depth*/) {
    nested.push_back({time, thread.spans[index].path});
    thread.life = thread.life.hull(time);
  });
  thread.spans = std::move(nested);
}

/// Adds them in the order of their begins, and returns their ids in the order given.
std::vector<CallId> add_calls(std::span<const Call> calls, Shard& shard) {
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  sort_runs(order, {},
            [&](std::size_t i) { return std::pair{calls[i].time.begin, -calls[i].time.length()}; });
  std::vector<CallId> ids(calls.size());
  if (shard.calls.empty()) shard.calls.reserve(calls.size());
  Table<ThreadId, std::size_t> counts(shard.threads.size());
  for (const Call& call : calls) ++counts[call.thread];
  for (const ThreadId id : counts.ids()) shard.threads[id].spans.reserve(counts[id]);
  for (const std::size_t i : order) {
    shard.threads[calls[i].thread].spans.push_back({calls[i].time, calls[i].path});
    ids[i] = shard.calls.add(calls[i]);
  }
  return ids;
}

/// What the driver did within a call becomes a span in it. A wait for room is the device's to explain.
void add_overheads(const ProcessLog& log, const AddedThreads& added, Stacks& stacks, Shard& shard) {
  std::set<ThreadId> changed;
  for (const format::Overhead& overhead : log.overheads) {
    if (overhead.chore == format::Chore::awaiting_room) continue;
    const Interval time = to_interval(overhead.begin, overhead.duration);
    const auto after = std::ranges::upper_bound(log.calls, overhead.begin, {}, &LoggedCall::begin);
    constexpr std::ptrdiff_t most_calls_between = 1000;  // which other threads have begun meanwhile
    for (auto call = after; call != log.calls.begin() && after - call < most_calls_between;) {
      const Call& own = shard.calls[added.calls[static_cast<std::size_t>(--call - log.calls.begin())]];
      Thread& thread = shard.threads[own.thread];
      if (!own.time.contains(time.begin) ||
          (overhead.os_thread != 0 && std::cmp_not_equal(overhead.os_thread, thread.os_id)))
        continue;
      thread.spans.push_back({own.time.clip(time), stacks.chore_in(own.path, overhead.chore)});
      changed.insert(own.thread);
      break;
    }
  }
  for (const ThreadId thread : changed)
    std::ranges::stable_sort(shard.threads[thread].spans, {}, [](const Span& span) {
      return std::pair{span.time.begin, -span.time.length()};
    });
}

void add_dependencies(std::span<const ThreadWait> waits, std::span<const CallId> calls, Family& family,
                      AddedThreads& added, Shard& shard) {
  for (std::size_t i = 0; i < waits.size(); ++i) {
    if (const auto& woken = waits[i].woken_by_runtime) added.woken_by_runtime.emplace_back(calls[i], *woken);
    if (const auto& cause = waits[i].cause; cause && cause->thread != 0) family.note_wakeup(calls[i], *cause);
  }
  std::ranges::move(find_barriers(waits, calls), std::back_inserter(shard.barriers));
}

void explain_other_tool(const ProcessLog& log, Health& health) {
  for (const auto& [number, thread] : log.threads) {
    if (std::ranges::count(thread.events, format::Milestone::yields_to_ompt_tool,
                           &format::ThreadEvent::milestone) > 0) {
      health.explain(
          Anomaly::unrecorded_api,
          log.program() +
              " has an OMPT tool of its own, so its OpenMP waits and target constructs were not recorded.");
    }
  }
}

}  // namespace

AddedThreads add_threads(const ProcessLog& log, Family& family, Stacks& stacks, Teams& teams, ThreadId parent,
                         Shard& shard, Health& health) {
  const std::vector<ThreadWait> waits = find_thread_waits(log, family, stacks, teams);
  std::set<Field> callers;
  for (const ThreadWait& wait : waits) callers.insert(wait.thread);
  for (const LoggedCall& call :
       log.calls | std::views::filter([](const LoggedCall& own) { return !own.on_behalf_of; }))
    callers.insert(call.thread);

  AddedThreads added;
  std::map<Field, ThreadId>& ids = added.ids;
  for (const auto& [number, logged] : log.threads) {
    // A device's worker is no host thread, except for the calls that the program's callbacks make on it.
    if (is_runtime(logged) && !callers.contains(number)) continue;
    Thread thread = make_thread(log, logged);
    const auto creator = ids.find(logged.start ? logged.start->creator : 0);
    thread.creator = creator == ids.end() ? added.main : creator->second;
    if (!thread.creator) thread.creator = parent;
    const bool is_main = std::exchange(thread.is_main, thread.is_main && !stacks.is_helper());
    ids[number] = shard.threads.add(std::move(thread));
    if (is_main) added.main = ids[number];
  }

  std::vector<Call> calls;
  calls.reserve(log.calls.size() + waits.size());
  for (const LoggedCall& call : log.calls) {
    if (call.on_behalf_of) continue;
    calls.push_back({call.time(), ids[call.thread], teams.path_of(call.stack, call.thread, call.time().begin),
                     meaning_of(call.operation), call.has(format::call_found_unfinished)});
  }
  for (const ThreadWait& wait : waits)
    calls.push_back({wait.time, ids[wait.thread], wait.path, wait.meaning, wait.timed_out});
  const std::vector<CallId> call_ids = add_calls(calls, shard);
  family.name_threads(log, ids);
  add_dependencies(waits, std::span{call_ids}.last(waits.size()), family, added, shard);
  added.calls.reserve(log.calls.size());
  auto next = call_ids.begin();
  for (const LoggedCall& call : log.calls)
    added.calls.push_back(call.on_behalf_of ? added.calls[call.on_behalf_of.index()] : *next++);

  add_overheads(log, added, stacks, shard);
  explain_other_tool(log, health);
  for (const auto& [number, id] : ids) nest_spans(shard.threads[id], health);
  hand_over_main(ids, stacks.is_helper() ? ThreadId{} : added.main, shard);
  return added;
}

}  // namespace hetscope::recording
