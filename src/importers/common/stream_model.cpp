#include <algorithm>

#include "importers/common/stream_model.hpp"

namespace hetscope {

TaskId StreamModel::last_in(StreamId stream) const {
  const auto found = streams_.find(stream);
  return found == streams_.end() ? TaskId{} : found->second.last;
}

std::optional<TaskId> StreamModel::task_of(std::optional<EventId> event) const {
  const auto found = event ? events_.find(*event) : events_.end();
  return found == events_.end() ? std::nullopt : std::optional{found->second};
}

// The driver makes streams of its own that follow other rules unannounced, so the times have a veto on all
// but a stream's own order.
StreamModel::Tasks StreamModel::ahead_in(StreamId stream, Time deadline, CallId own_launch) const {
  const TaskId last = last_in(stream);
  Tasks ahead;
  if (last) ahead.push_back(last);
  const auto follow = [&](TaskId task) {
    if (task && task != last && end_of(task) <= deadline) ahead.push_back(task);
  };
  if (const auto awaited = awaited_by_all_.find(stream.context); !last && awaited != awaited_by_all_.end())
    follow(awaited->second);
  if (const auto graph = branch_ends_.find(last ? shard_.tasks[last].launch : CallId{});
      graph != branch_ends_.end() && graph->first != own_launch) {
    for (const auto& [branch, task] : graph->second) follow(task);
  }
  if (const auto blocking = ahead_of_legacy_.find(stream); blocking != ahead_of_legacy_.end()) {
    for (const StreamId other : blocking->second) follow(last_in(other));
  }
  if (const auto legacy = legacy_of_.find(stream); legacy != legacy_of_.end()) {
    const auto newer = ahead_of_legacy_.find(legacy->second);
    if (newer == ahead_of_legacy_.end() || !newer->second.contains(stream)) follow(last_in(legacy->second));
  }
  return ahead;
}

void StreamModel::set_last(StreamId stream, TaskId task) {
  streams_[stream].last = task;
  ahead_of_legacy_.erase(stream);
  if (const auto legacy = legacy_of_.find(stream); legacy != legacy_of_.end())
    ahead_of_legacy_[legacy->second].insert(stream);
}

TaskId StreamModel::join(Tasks tasks, Time now) {
  if (tasks.size() > 1) return shard_.add_marker(now, tasks);
  return tasks.empty() ? TaskId{} : tasks.front();
}

void StreamModel::await(CallId call, const Tasks& tasks) {
  for (const TaskId task : tasks) shard_.awaits.add(call, task);
}

void StreamModel::submit(StreamId stream, TaskId task) {
  const Task& own = shard_.tasks[task];
  pending_.add(task);
  if (own.blocks_launch) shard_.awaits.add(own.launch, task);
  TaskId& last_work = streams_[stream].last_work;
  // Two threads' launches may reach a stream in another order than they began in.
  if (last_work && shard_.tasks[last_work].time.begin > own.time.begin) return;
  if (last_work && end_of(last_work) > own.time.begin) health_.count(Anomaly::overlapping_tasks);
  last_work = task;
  for (const TaskId other : ahead_in(stream, own.time.begin, own.launch)) shard_.needs.add(task, other);
  if (own.blocks_launch && is_default_unknown_) infer_default_stream(stream, task);
  set_last(stream, task);
}

/// A blocking copy that began only when another stream had run dry is taken to have waited for it.
void StreamModel::infer_default_stream(StreamId stream, TaskId copy) {
  const Task& own = shard_.tasks[copy];
  const Interval held{shard_.calls[own.launch].time.begin, own.time.begin + Duration{1}};
  for (const auto& [other, state] : streams_) {
    if (other == stream || other.context != stream.context || !state.last ||
        !held.contains(end_of(state.last)))
      continue;
    shard_.needs.add(copy, state.last);
    health_.count(Anomaly::inferred_edge);
  }
}

void StreamModel::submit_branch(StreamId branch, TaskId task) {
  submit(branch, task);
  branch_ends_[shard_.tasks[task].launch][branch] = task;
}

// A trace lacks a graph's edges. Its branches run on streams of their own, and the analysis infers the
// rest.
void StreamModel::submit_graph(StreamId stream, std::span<const std::pair<StreamId, TaskId>> tasks,
                               Time now) {
  const Tasks ahead = ahead_in(stream, shard_.tasks[tasks.front().second].time.begin);
  std::multimap<StreamId, TaskId> tails;
  for (const auto& [branch, task] : tasks) {
    pending_.add(task);
    const auto [first, end] = tails.equal_range(branch);
    const auto tail = std::find_if(first, end, [&, begin = shard_.tasks[task].time.begin](const auto& entry) {
      return end_of(entry.second) <= begin;
    });
    if (tail != end) {
      shard_.needs.add(task, std::exchange(tail->second, task));
      continue;
    }
    for (const TaskId other : ahead) shard_.needs.add(task, other);
    tails.emplace(branch, task);
  }
  Tasks last;
  for (const auto& [branch, task] : tails) last.push_back(task);
  set_last(stream, join(std::move(last), now));
}

void StreamModel::record(EventId event, std::optional<StreamId> stream, Time now) {
  if (!stream) return void(events_.erase(event));
  set_last(*stream, events_[event] = join(ahead_in(*stream), now));
}

void StreamModel::stream_wait(std::optional<StreamId> stream, std::optional<EventId> event, Time now) {
  const std::optional<TaskId> awaited = task_of(event);
  if (!stream || !awaited) return health_.count(Anomaly::unresolved_stream_wait);
  if (!*awaited) return;
  Tasks ahead = ahead_in(*stream);
  ahead.push_back(*awaited);
  // A marker even of one task, which must not pass for the stream's own.
  set_last(*stream, shard_.add_marker(now, ahead));
}

void StreamModel::record_context(EventId event, ContextId context, Time now) {
  Tasks ahead;
  for (const auto& [id, state] : streams_) {
    if (id.context == context && state.last) ahead.push_back(state.last);
  }
  events_[event] = join(std::move(ahead), now);
}

void StreamModel::context_wait(ContextId context, EventId event, Time now) {
  for (const auto& [id, state] : streams_) {
    if (id.context == context) stream_wait(id, event, now);
  }
  if (const TaskId awaited = task_of(event).value_or(TaskId{})) awaited_by_all_[context] = awaited;
}

void StreamModel::wait_for_event(CallId call, std::optional<EventId> event) {
  if (const std::optional<TaskId> awaited = task_of(event)) return shard_.awaits.add(call, *awaited);
  pending_.infer_target(call);
}

void StreamModel::wait_for_stream(CallId call, std::optional<StreamId> stream) {
  const Time deadline = deadline_of(shard_.calls[call]);
  if (!stream) {
    // It was the stream that ran dry last while the call lasted.
    health_.count(Anomaly::inferred_wait);
    std::pair<Time, TaskId> latest{shard_.calls[call].time.begin, TaskId{}};
    for (const auto& [id, state] : streams_) {
      if (!state.last || end_of(state.last) > deadline || std::pair{end_of(state.last), state.last} <= latest)
        continue;
      latest = {end_of(state.last), state.last};
      stream = id;
    }
  }
  if (stream) await(call, ahead_in(*stream, deadline));
}

void StreamModel::wait_for_context(CallId call, std::optional<ContextId> context) {
  const bool is_ambiguous = !context && shard_.devices.size() > 1;
  if (is_ambiguous) health_.count(Anomaly::inferred_wait);
  for (const auto& [id, state] : streams_) {
    if (!state.last || (context && id.context != *context)) continue;
    if (!is_ambiguous || end_of(state.last) <= deadline_of(shard_.calls[call]))
      shard_.awaits.add(call, state.last);
  }
  forget_drained_streams(call);
}

void StreamModel::wait_if_drained(CallId call, std::optional<ContextId> context) {
  if (!pending_.infer_drain(call)) return;
  for (const auto& [id, state] : streams_) {
    if (!context || id.context == *context) shard_.awaits.add(call, state.last);
  }
  forget_drained_streams(call);
}

void StreamModel::query(CallId call, std::optional<EventId> event, std::optional<StreamId> stream,
                        std::optional<bool> is_finished) {
  Call& test = shard_.calls[call];
  std::optional<Tasks> asked;
  if (!event && stream) asked = ahead_in(*stream, deadline_of(test));
  if (const std::optional<TaskId> task = task_of(event)) asked = *task ? Tasks{*task} : Tasks{};
  if (!is_finished && !asked) return health_.count(Anomaly::unresolved_query, pending_.empty() ? 0 : 1);
  const auto is_running = [&](TaskId task) { return end_of(task) > test.time.end; };
  test.found_unfinished = is_finished ? !*is_finished : std::ranges::any_of(*asked, is_running);
  if (asked && !asked->empty()) test.subject = SubjectId{asked->back().index()};
  if (asked && !test.found_unfinished) await(call, *asked);
}

/// Some programs make new streams in each step, and each wait would go through all that ever were.
void StreamModel::forget_drained_streams(CallId wait) {
  constexpr std::size_t most_kept = 256;
  if (streams_.size() <= most_kept) return;
  std::erase_if(streams_, [&](const auto& entry) {
    return !entry.second.last || end_of(entry.second.last) <= shard_.calls[wait].time.end;
  });
}

}  // namespace hetscope
