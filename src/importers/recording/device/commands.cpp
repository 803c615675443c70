#include "importers/recording/device/commands.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "importers/recording/device/device_clock.hpp"

namespace hetscope::recording {
namespace {

using format::Operation;

struct Queue {
  DeviceId device;
  std::uint32_t number = 0;  ///< among its device's, in the order of their making
  bool is_out_of_order = false;
  TaskId barrier;                 ///< what every later command follows; in order, that is the last command
  std::vector<TaskId> unordered;  ///< the commands since
};

class QueueImporter {
 public:
  QueueImporter(const ProcessLog& log, Devices& devices, Shard& shard, Trace& trace)
      : log_(log),
        devices_(devices),
        shard_(shard),
        trace_(trace),
        next_queue_(log.queues.begin()),
        first_task_(shard.tasks.size()) {}

  void add(const LoggedCall& call, CallId id) {
    advance_to(call.time().begin);
    if (call.has(format::call_failed) || call.has(format::call_uses_streams)) return;
    if (call.operation == Operation::communicate || (call.on_behalf_of && call.command().id == 0)) return;
    std::vector<TaskId> listed;
    for (const Field handle : call.wait_list()) listed.push_back(events_[handle]);

    if (call.operation == Operation::test && !listed.empty() && listed.front())
      shard_.calls[id].subject = SubjectId{listed.front().index()};

    TaskId made;
    const bool found_finished = call.operation == Operation::test && !call.has(format::call_found_unfinished);
    if (call.operation == Operation::wait_events || found_finished) {
      for (const TaskId task : listed) shard_.awaits.add(id, task);
    } else if (call.operation == Operation::wait_queue) {
      shard_.awaits.add(id, join(queues_[call.queue], call.time().begin));
    } else if (call.operation == Operation::create_user_event) {
      made = shard_.add_marker(log_.time.end, {});
    } else if (call.operation == Operation::complete_user_event) {
      if (!listed.empty() && listed.front())
        shard_.tasks[listed.front()].time = {call.time().begin, call.time().begin};
    } else if (call.command().id != 0) {
      made = enqueue(call, id, std::move(listed));
    }
    if (const Field event = call.event(); event != 0)
      coming_events_.emplace(call.time().end, std::pair{event, made});
  }

  /// Sets the times of all tasks, once every reading of the devices' clocks is known.
  void set_times() {
    std::map<DeviceId, DeviceClock> clocks;
    for (auto& [device, brackets] : brackets_) clocks.emplace(device, std::move(brackets));
    for (std::size_t index = first_task_; index < shard_.tasks.size(); ++index) {
      Task& task = shard_.tasks[TaskId{index}];
      if (task.is_work()) {
        const Time begin = clocks.at(task.device).to_host(task.time.begin.time_since_epoch());
        const Time earliest = shard_.calls[task.launch].time.begin;
        if (begin < earliest) trace_.health.count(Anomaly::repaired_clock);
        task.time = {std::max(begin, earliest), std::max(begin, earliest) + task.time.length()};
        continue;
      }
      for (const TaskId need : shard_.needs[TaskId{index}]) {
        task.time.begin = task.time.end = std::max(task.time.end, shard_.tasks[need].time.end);
      }
    }
  }

  /// Some runtimes run each command inside the call that enqueues it, which then is a wait. A device's is
  /// taken for one of those if all its tasks lie inside their launches, and fill most of them.
  void infer_synchronous_devices() {
    std::map<DeviceId, std::vector<TaskId>> by_device;
    for (std::size_t index = first_task_; index < shard_.tasks.size(); ++index) {
      const Task& task = shard_.tasks[TaskId{index}];
      if (task.is_work() && !task.blocks_launch) by_device[task.device].emplace_back(index);
    }
    for (const auto& [device, tasks] : by_device) {
      if (!fill_their_launches(tasks)) continue;
      for (const TaskId task : tasks) shard_.awaits.add(shard_.tasks[task].launch, task);
      trace_.health.count(Anomaly::inferred_wait, tasks.size());
    }
  }

 private:
  [[nodiscard]] bool fill_their_launches(std::span<const TaskId> tasks) const {
    Duration in_tasks{};
    Duration in_launches{};
    for (const TaskId id : tasks) {
      const Task& task = shard_.tasks[id];
      const Interval launch = shard_.calls[task.launch].time;
      if (task.time.end > launch.end) return false;
      in_tasks += task.time.length();
      in_launches += launch.length();
    }
    return ratio(in_tasks, in_launches) > 0.5;
  }

  /// A handle may be used again, so it takes its new meaning only when the call that made it has returned.
  void advance_to(Time now) {
    for (; next_queue_ != log_.queues.end() && to_time(next_queue_->time) <= now; ++next_queue_) {
      const DeviceId device = devices_.find(next_queue_->device);
      queues_[next_queue_->id] = {device, queue_counts_[device]++,
                                  (next_queue_->flags & format::queue_out_of_order) != 0};
    }
    for (auto event = coming_events_.begin(); event != coming_events_.end() && event->first <= now;) {
      events_[event->second.first] = event->second.second;
      event = coming_events_.erase(event);
    }
  }

  TaskId add_marker(Time at, std::span<const TaskId> before) {
    const TaskId marker = shard_.add_marker(at, {});
    for (const TaskId task : before) shard_.needs.add(marker, task);
    return marker;
  }

  /// One task that ends with all that the queue holds.
  TaskId join(Queue& queue, Time now) {
    if (queue.unordered.empty()) return queue.barrier;
    if (queue.unordered.size() > 1) queue.unordered = {add_marker(now, queue.unordered)};
    return queue.unordered.front();
  }

  TaskId enqueue(const LoggedCall& call, CallId id, std::vector<TaskId> before) {
    Queue& queue = queues_[call.queue];
    const bool is_barrier = call.operation == Operation::barrier;
    const bool follows_all = before.empty() && (is_barrier || call.operation == Operation::marker);
    before.push_back(follows_all ? join(queue, call.time().begin) : queue.barrier);

    const TaskId task = add_marker(call.time().begin, before);
    if (const Task work = blank_task(call.operation); work.is_work())
      turn_to_work(task, work, call, id, queue);
    if (call.has(format::call_blocks)) shard_.awaits.add(id, task);
    if (queue.is_out_of_order) queue.unordered.push_back(task);
    if (is_barrier || !queue.is_out_of_order) queue.barrier = task;
    return task;
  }

  /// Without times, a command stays a marker, so that the order around it holds.
  void turn_to_work(TaskId id, Task task, const LoggedCall& call, CallId launch, const Queue& queue) {
    const format::Command command = call.command();
    const format::Task* const found = log_.tasks.find(command.id);
    if (found == nullptr || !queue.device) return trace_.health.count(Anomaly::untimed_task);
    const format::Task& stamps = *found;
    task.time = {to_time(stamps.queued + stamps.delay),
                 to_time(stamps.queued + stamps.delay + stamps.duration)};
    task.blocks_launch = call.has(format::call_blocks);
    task.has_only_doubles = command.has_only_doubles != 0;
    task.device = queue.device;
    task.stream = queue.number;
    task.launch = launch;
    task.path = devices_.path_of_task(shard_.calls[launch].path, task.kind, command.name);
    if (task.kind != TaskKind::kernel && command.bytes != format::unknown_size) task.bytes = command.bytes;
    if (task.kind == TaskKind::copy && !task.bytes) trace_.health.count(Anomaly::copy_without_size);
    shard_.tasks[id] = task;
    if (command.items != 0) shard_.task_items.emplace_back(id, command.items);
    if (command.buffer_bytes != 0) shard_.task_buffers.emplace_back(id, command.buffer_bytes);

    Interval queued = call.time();
    if (task.blocks_launch)
      queued.end = std::max(queued.begin, queued.end - to_duration(stamps.delay + stamps.duration));
    brackets_[queue.device].push_back({to_duration(stamps.queued), queued});
  }

  const ProcessLog& log_;
  Devices& devices_;
  Shard& shard_;
  Trace& trace_;
  std::vector<format::Queue>::const_iterator next_queue_;
  std::size_t first_task_;
  std::unordered_map<Field, Queue> queues_;
  std::map<DeviceId, std::uint32_t> queue_counts_;
  std::unordered_map<Field, TaskId> events_;
  std::multimap<Time, std::pair<Field, TaskId>> coming_events_;
  std::map<DeviceId, std::vector<Bracket>> brackets_;
};

}  // namespace

void add_commands(const ProcessLog& log, std::span<const CallId> calls, Devices& devices, Shard& shard,
                  Trace& trace) {
  QueueImporter importer{log, devices, shard, trace};
  // Markers come on top of them.
  if (const std::size_t tasks = log.tasks.size() + log.activities.size(); shard.tasks.empty())
    shard.tasks.reserve(tasks + tasks / 8);
  for (std::size_t i = 0; i < calls.size(); ++i) importer.add(log.calls[i], calls[i]);
  importer.set_times();
  importer.infer_synchronous_devices();
}

}  // namespace hetscope::recording
