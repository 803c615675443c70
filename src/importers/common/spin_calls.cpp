#include "importers/common/spin_calls.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/sort_runs.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// A thread's new calls and their tasks, the latest first.
using ComingCalls = std::vector<std::pair<Call, TaskId>>;

/// Each thread's calls stay in the order of their begins.
void insert_calls(Table<ThreadId, ComingCalls> coming, Shard& shard) {
  const Edges<CallId, TaskId> awaits = std::exchange(shard.awaits, {});
  const auto add_before = [&](ThreadId thread, Time time) {
    for (ComingCalls& own = coming[thread]; !own.empty() && own.back().first.time.begin < time;
         own.pop_back())
      shard.awaits.add(shard.calls.add(own.back().first), own.back().second);
  };
  Table<CallId, CallId> ids;
  for (const Call& call : std::exchange(shard.calls, {})) {
    add_before(call.thread, call.time.begin);
    const CallId old = ids.add(shard.calls.add(call));
    for (const TaskId task : awaits[old]) shard.awaits.add(ids[old], task);
  }
  for (const ThreadId thread : shard.threads.ids()) add_before(thread, Time::max());

  const auto renumber = [&](auto&... calls) { ((calls = calls ? ids[calls] : calls), ...); };
  for (Task& task : shard.tasks) renumber(task.launch);
  for (MessageEnd& end : shard.messages) renumber(end.posted, end.completed);
  for (CollectivePart& part : shard.collectives) renumber(part.posted, part.completed);
  for (RemoteAccess& access : shard.remote_accesses) renumber(access.call);
  for (Wakeup& wakeup : shard.wakeups) renumber(wakeup.call);
  for (CallId& call : shard.barriers | std::views::join) renumber(call);

  if (shard.call_operators.empty()) return;
  const auto operators =
      std::exchange(shard.call_operators, Table<CallId, OperatorCallId>(shard.calls.size()));
  for (const CallId old : operators.ids()) shard.call_operators[ids[old]] = operators[old];
}

}  // namespace

void add_spin_calls(std::vector<SpinWait> waits, Shard& shard, CallTree& paths, Health& health) {
  if (waits.empty()) return;
  health.count(Anomaly::inferred_wait, waits.size());
  const FrameId frame = paths.intern({.name = std::string{frame_names::spin_wait}, .origin = Origin::device});
  std::ranges::sort(waits, {}, [](const SpinWait& wait) { return std::pair{wait.thread, wait.time}; });
  Table<ThreadId, ComingCalls> coming(shard.threads.size());
  for (const auto& [time, thread, caller, task] : waits) {
    const PathId path = paths.child(caller, frame);
    shard.threads[thread].spans.push_back({time, path});
    coming[thread].emplace_back(Call{time, thread, path, Meaning::wait}, task);
  }
  for (Thread& thread : shard.threads)
    sort_runs(thread.spans, {}, [](const Span& span) { return span.time.begin; });
  for (ComingCalls& own : coming) std::ranges::reverse(own);
  insert_calls(std::move(coming), shard);
}

}  // namespace hetscope
