#include "importers/recording/threads.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "importers/nesting.hpp"

namespace hetscope::recording {
namespace {

using format::Operation;

Meaning meaning_of(Operation operation) {
  switch (operation) {
    case Operation::kernel:
    case Operation::copy_to_device:
    case Operation::copy_to_host:
    case Operation::copy_on_device:
    case Operation::copy:
    case Operation::fill: return Meaning::launch;
    case Operation::wait_queue:
    case Operation::wait_events: return Meaning::wait;
    case Operation::test: return Meaning::test;
    case Operation::allocate: return Meaning::allocate;
    case Operation::free: return Meaning::free;
    case Operation::build: return Meaning::build;
    case Operation::communicate: return Meaning::communicate;
    case Operation::synchronise: return Meaning::synchronise;
    case Operation::stand_by: return Meaning::stand_by;
    default: return Meaning::other;
  }
}

ThreadState state_of(format::State state) {
  if (state == format::State::running) return ThreadState::running;
  return state == format::State::parked ? ThreadState::parked : ThreadState::blocked;
}

bool is_runtime(const LoggedThread& thread) {
  return thread.start && thread.start->role == format::Role::device_runtime;
}

Thread make_thread(const ProcessLog& log, const LoggedThread& logged, Stacks& stacks) {
  const format::ThreadStart start = logged.start.value_or(format::ThreadStart{});
  Thread thread{.process = static_cast<std::int64_t>(log.process.pid),
                .os_id = static_cast<std::int64_t>(start.os_id),
                .is_main = start.role == format::Role::main};
  if (is_runtime(logged)) return thread;

  thread.life = {logged.start ? to_time(start.time) : log.time.begin, logged.end.value_or(log.time.end)};
  thread.sample_period =
      std::clamp<Duration>(to_duration(log.process.sample_period), Duration{1}, std::chrono::hours{1});
  for (const format::Sample& sample : logged.samples) {
    thread.samples.push_back(
        {to_time(sample.time), to_duration(sample.weight), stacks.use(sample.stack), state_of(sample.state)});
  }
  std::ranges::stable_sort(thread.samples, {}, &Sample::time);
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

}  // namespace

AddedThreads add_threads(const ProcessLog& log, Stacks& stacks, ThreadId parent, Shard& shard,
                         Health& health) {
  std::set<Field> callers;
  for (const LoggedCall& call : log.calls) callers.insert(call.thread);

  AddedThreads added;
  std::map<Field, ThreadId> ids;
  for (const auto& [number, logged] : log.threads) {
    // A device's worker is no host thread, except for the calls that the program's callbacks make on it.
    if (is_runtime(logged) && !callers.contains(number)) continue;
    Thread thread = make_thread(log, logged, stacks);
    const auto creator = ids.find(logged.start ? logged.start->creator : 0);
    thread.creator = creator == ids.end() ? added.main : creator->second;
    if (!thread.creator) thread.creator = parent;
    const bool is_main = thread.is_main;
    ids[number] = shard.threads.add(std::move(thread));
    if (is_main) added.main = ids[number];
  }

  for (const LoggedCall& logged : log.calls) {
    const Call call{.time = logged.time(),
                    .thread = ids[logged.thread],
                    .path = stacks.use(logged.stack),
                    .meaning = meaning_of(logged.operation),
                    .found_unfinished = (logged.flags & format::call_found_unfinished) != 0};
    shard.threads[call.thread].spans.push_back({call.time, call.path});
    added.calls.push_back(shard.calls.add(call));
  }
  for (const auto& [number, id] : ids) nest_spans(shard.threads[id], health);
  hand_over_main(ids, added.main, shard);
  return added;
}

}  // namespace hetscope::recording
