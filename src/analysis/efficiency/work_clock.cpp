#include "analysis/efficiency/work_clock.hpp"

#include <optional>

namespace hetscope {
namespace {

/// For the calls after which a thread begins a new piece of work.
using FreshStarts = Table<CallId, std::optional<WorkClock::Start>>;

bool is_between_threads(const Call& call) {
  return call.meaning == Meaning::synchronise || call.meaning == Meaning::stand_by;
}

/// A fork, a barrier and a wait for work begin a thread's share. A lock only interrupts it.
FreshStarts starts_of_threads(const Shard& shard) {
  FreshStarts starts;
  for (const Call& call : shard.calls)
    starts.add(is_between_threads(call) ? std::optional{WorkClock::Start{call.time.end}} : std::nullopt);
  for (const Wakeup& wakeup : shard.wakeups) {
    const Call& call = shard.calls[wakeup.call];
    if (call.meaning == Meaning::synchronise) starts[wakeup.call].reset();
    if (call.meaning == Meaning::stand_by) starts[wakeup.call] = {.time = call.time.end, .cause = wakeup};
  }
  return starts;
}

/// A rank could go on once it had what it needed, however much later its call returned. A root may need
/// nothing.
FreshStarts starts_of_ranks(const TraceIndex& run, const Rank& rank) {
  FreshStarts starts(rank.shard->calls.size());
  for (const CollectivePart& part : rank.shard->collectives) {
    if (part.completed) starts[part.completed] = {.time = rank.wait_begins[part.completed]};
  }
  for (const auto& [waiter, id] : rank.dependencies) {
    const SyncPoint& sync_point = run.sync_points[id];
    if (waiter.call && sync_point.kind <= WaitKind::collective) {
      starts[waiter.call] = {std::clamp(sync_point.completes, waiter.time.begin, waiter.time.end),
                             sync_point.kind != WaitKind::collective};
    }
  }
  return starts;
}

}  // namespace

WorkClock::WorkClock(const TraceIndex& run, const Rank& rank, WaitKind kind) : shard_(rank.shard) {
  const bool is_team = kind == WaitKind::barrier;
  const FreshStarts fresh = is_team ? starts_of_threads(*shard_) : starts_of_ranks(run, rank);
  Table<ThreadId, Start> latest;
  for (const Thread& thread : shard_->threads) latest.add({thread.life.begin});
  Table<ThreadId, std::vector<Interval>> calls(shard_->threads.size());
  for (const CallId id : shard_->calls.ids()) {
    const Call& call = shard_->calls[id];
    starts_.add(latest[call.thread]);
    latest[call.thread] = fresh[id].value_or(latest[call.thread]);
    if (is_team ? is_between_threads(call) : call.meaning == Meaning::communicate)
      calls[call.thread].push_back({rank.wait_begins[id], call.time.end});
  }
  for (std::vector<Interval>& times : calls) in_calls_.add(IntervalSet{std::move(times)});
}

Duration WorkClock::work_in(ThreadId thread, Interval time) const {
  const Interval lived = time.clip(shard_->threads[thread].life);
  return lived.empty() ? Duration{} : lived.length() - in_calls_[thread].overlap(lived);
}

}  // namespace hetscope
