#include "analysis/efficiency/work_clock.hpp"

namespace hetscope {
namespace {

bool is_between_threads(const Call& call) {
  return call.meaning == Meaning::synchronise || call.meaning == Meaning::stand_by;
}

}  // namespace

/// A fork, a barrier and a wait for work begin a thread's share. A lock only interrupts it.
void WorkClock::mark_starts_of_threads() {
  for (const CallId id : shard_->calls.ids()) {
    if (is_between_threads(shard_->calls[id])) starts_[id] = {shard_->calls[id].time.end};
  }
  for (const Id<Wakeup> id : ids_below<Id<Wakeup>>(shard_->wakeups.size())) {
    const CallId woken = shard_->wakeups[id.index()].call;
    const Call& call = shard_->calls[woken];
    if (call.meaning == Meaning::synchronise) starts_[woken] = {};
    if (call.meaning == Meaning::stand_by) starts_[woken] = {call.time.end, id};
  }
}

/// A rank could go on once it had what it needed, however much later its call returned. A root may need
/// nothing.
void WorkClock::mark_starts_of_ranks(const TraceIndex& run, const Rank& rank) {
  for (const CollectivePart& part : shard_->collectives) {
    if (part.completed) starts_[part.completed] = {rank.polling.wait_begins[part.completed]};
  }
  for (const auto& [waiter, id, keeps_order] : rank.dependencies) {
    const SyncPoint& sync_point = run.sync_points[id];
    if (waiter.call && sync_point.kind <= WaitKind::collective) {
      starts_[waiter.call] = {.time = std::clamp(sync_point.completes, waiter.time.begin, waiter.time.end),
                              .is_by_message = sync_point.kind != WaitKind::collective};
    }
  }
}

WorkClock::WorkClock(const TraceIndex& run, const Rank& rank, Peers peers, const IntervalSet& scope)
    : shard_(rank.shard), starts_(shard_->calls.size()), work_in_scope_(shard_->threads.size()) {
  // Each call first gets the start that follows it, and then the one before it.
  const bool is_team = peers == Peers::threads;
  is_team ? mark_starts_of_threads() : mark_starts_of_ranks(run, rank);
  Table<ThreadId, Row> latest;
  for (const Thread& thread : shard_->threads) latest.add({thread.life.begin});
  Table<ThreadId, std::vector<Interval>> calls(shard_->threads.size());
  for (const ThreadId id : calls.ids()) calls[id].reserve(shard_->threads[id].spans.size());
  for (const CallId id : shard_->calls.ids()) {
    const Call& call = shard_->calls[id];
    if (const Row next = std::exchange(starts_[id], latest[call.thread]); next.time != Time::min())
      latest[call.thread] = next;
    if (is_team ? is_between_threads(call) : call.meaning == Meaning::communicate)
      calls[call.thread].push_back({rank.polling.wait_begins[id], call.time.end});
  }
  for (std::vector<Interval>& times : calls) in_calls_.add(IntervalSet{std::move(times)});
  for (const ThreadId id : calls.ids()) {
    for (const Interval part : scope.parts()) work_in_scope_[id] += work_in(id, part);
  }
}

WorkClock::Start WorkClock::start_before(CallId call) const {
  const Row& row = starts_[call];
  return {row.time, row.is_by_message, row.cause ? shard_->wakeups[row.cause.index()] : Wakeup{}};
}

Duration WorkClock::work_in(ThreadId thread, Interval time) const {
  const Interval lived = time.clip(shard_->threads[thread].life);
  return lived.empty() ? Duration{} : lived.length() - in_calls_[thread].overlap(lived);
}

}  // namespace hetscope
