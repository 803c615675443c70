#include "importers/recording/device/directives.hpp"

#include <map>
#include <set>

#include "importers/common/pending_tasks.hpp"

namespace hetscope::recording {
namespace {

using format::Operation;

/// No marker in the probe has it.
constexpr Field operation_key = 0;

void make_frames_of_operations(ProcessLog& log) {
  std::unordered_map<Field, Field> device_of;
  for (const format::Queue& queue : log.queues) device_of[queue.id] = queue.device;
  std::unordered_map<Field, const LoggedCall*> last_operations;  // by thread
  std::set<const LoggedCall*> frames;
  std::set<Field> reached_otherwise;  // devices
  for (const LoggedCall& call : log.calls) {
    const LoggedCall*& operation = last_operations[call.thread];
    if (call.has(format::call_is_directive)) {
      operation = &call;
    } else if (operation != nullptr && operation->time().contains(call.time().begin)) {
      frames.insert(operation);
      if (operation->queue != 0) reached_otherwise.insert(device_of[operation->queue]);
    }
  }

  std::vector<Field> commands;
  for (LoggedCall& call : log.calls) {
    if (!call.has(format::call_is_directive) || !reached_otherwise.contains(device_of[call.queue])) continue;
    commands.push_back(call.command().id);
    call.details = log.details.without(call.details, format::Kind::command);
    call.operation = Operation::other;
  }
  log.tasks.erase(std::move(commands));
  for (const Field device : reached_otherwise) log.devices.erase(device);
  for (const LoggedCall* call : frames) {
    if (call->errand() != 0) continue;
    std::vector<format::Mark>& marks = log.threads[call->thread].marks;
    marks.push_back({call->begin, call->stack, format::Sign::begin_range, operation_key});
    marks.push_back({call->begin + call->duration, call->stack, format::Sign::end, operation_key});
  }
  std::erase_if(log.calls, [&](const LoggedCall& call) { return frames.contains(&call); });
}

void hand_errands_back(ProcessLog& log) {
  std::unordered_map<Field, std::size_t> deferrals;
  for (std::size_t i = 0; i < log.calls.size(); ++i) {
    LoggedCall& call = log.calls[i];
    if (call.errand() == 0) continue;
    if (call.operation == Operation::defer) {
      deferrals[call.errand()] = i;
    } else if (const auto found = deferrals.find(call.errand()); found != deferrals.end()) {
      call.on_behalf_of = Id<LoggedCall>{found->second};
      call.flags &= ~Field{format::call_blocks};
    }
  }
}

bool waits_for_tasks(const Frame& call) {
  return call.origin == Origin::openmp &&
         (call.name.ends_with("barrier") || call.name.starts_with("omp task"));
}

/// Tasks that outlast the wait were outside its task group, or its dependences. A barrier's other threads
/// wait for a task only while it runs.
void await_deferred(CallId wait, std::vector<TaskId>& open, Shard& shard) {
  const Call& call = shard.calls[wait];
  std::erase_if(open, [&](TaskId id) {
    const Task& task = shard.tasks[id];
    if (task.time.end > deadline_of(call)) return false;
    const bool is_own = shard.calls[task.launch].thread == call.thread;
    const bool has_ended = task.time.end <= call.time.begin;
    if (is_own || (!has_ended && call.meaning != Meaning::wait)) shard.awaits.add(wait, id);
    return is_own && (has_ended || call.meaning == Meaning::wait);
  });
}

}  // namespace

void resolve_directives(ProcessLog& log) {
  if (std::ranges::any_of(log.calls,
                          [](const LoggedCall& call) { return call.has(format::call_is_directive); }))
    make_frames_of_operations(log);
  hand_errands_back(log);
}

void link_deferred(const ProcessLog& log, std::span<const CallId> calls, const CallTree& paths,
                   Shard& shard) {
  std::unordered_map<CallId, Field> errands;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (log.calls[i].operation == Operation::defer) errands[calls[i]] = log.calls[i].errand();
  }
  if (errands.empty()) return;
  std::unordered_map<Field, std::vector<TaskId>> tasks;  // by errand, in their order
  for (const TaskId task : shard.tasks.ids()) {
    if (const auto errand = errands.find(shard.tasks[task].launch); errand != errands.end())
      tasks[errand->second].push_back(task);
  }
  for (const auto& [id, after] : log.errand_order) {
    if (!tasks[id].empty() && !tasks[after].empty() && tasks[after].back() < tasks[id].front())
      shard.needs.add(tasks[id].front(), tasks[after].back());
  }

  // A thread may enter a barrier before another defers what that waits for.
  std::multimap<Time, CallId> by_end;
  for (const CallId id : shard.calls.ids()) {
    if (errands.contains(id) || waits_for_tasks(paths.frame(shard.calls[id].path)))
      by_end.emplace(shard.calls[id].time.end, id);
  }
  std::vector<TaskId> open;
  for (const auto& [end, id] : by_end) {
    if (const auto errand = errands.find(id); errand != errands.end()) {
      std::ranges::copy(tasks[errand->second], std::back_inserter(open));
    } else {
      await_deferred(id, open, shard);
    }
  }
}

}  // namespace hetscope::recording
