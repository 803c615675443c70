#include "importers/recording/directives.hpp"

#include <set>

#include "importers/pending_tasks.hpp"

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

  for (LoggedCall& call : log.calls) {
    if (!call.has(format::call_is_directive) || !reached_otherwise.contains(device_of[call.queue])) continue;
    log.tasks.erase(std::exchange(call.command, {}).id);
    call.operation = Operation::other;
  }
  for (const Field device : reached_otherwise) log.devices.erase(device);
  for (const LoggedCall* call : frames) {
    if (call->errand != 0) continue;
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
    if (call.errand == 0) continue;
    if (call.operation == Operation::defer) {
      deferrals[call.errand] = i;
    } else if (const auto found = deferrals.find(call.errand); found != deferrals.end()) {
      call.on_behalf_of = found->second;
      call.flags &= ~Field{format::call_blocks};
    }
  }
}

}  // namespace

void resolve_directives(ProcessLog& log) {
  if (std::ranges::any_of(log.calls,
                          [](const LoggedCall& call) { return call.has(format::call_is_directive); }))
    make_frames_of_operations(log);
  hand_errands_back(log);
}

void add_deferred_waits(const ProcessLog& log, std::span<const CallId> calls, Shard& shard) {
  if (std::ranges::count(log.calls, Operation::wait_deferred, &LoggedCall::operation) == 0) return;
  Edges<CallId, TaskId> launched;
  for (const TaskId task : shard.tasks.ids()) {
    if (shard.tasks[task].launch) launched.add(shard.tasks[task].launch, task);
  }
  std::unordered_map<Field, std::vector<TaskId>> deferred;  // by thread
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const LoggedCall& call = log.calls[i];
    if (call.operation == Operation::defer) {
      for (const TaskId task : launched[calls[i]]) deferred[call.thread].push_back(task);
    } else if (call.operation == Operation::wait_deferred) {
      // Those that went on were outside its task group, or another task's.
      std::erase_if(deferred[call.thread], [&](TaskId task) {
        const bool is_awaited = shard.tasks[task].time.end <= deadline_of(shard.calls[calls[i]]);
        if (is_awaited) shard.awaits.add(calls[i], task);
        return is_awaited;
      });
    }
  }
}

}  // namespace hetscope::recording
