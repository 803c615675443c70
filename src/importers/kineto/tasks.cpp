#include "importers/kineto/tasks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort_runs.hpp"

namespace hetscope::kineto {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Direction direction_of(std::string_view name) {
  if (contains(name, "HtoD") || contains(name, "HtoA")) return Direction::to_device;
  if (contains(name, "DtoH") || contains(name, "AtoH")) return Direction::to_host;
  return contains(name, "DtoD") || contains(name, "PtoP") ? Direction::on_device : Direction::none;
}

TaskKind kind_of(Category category) {
  if (category == Category::kernel) return TaskKind::kernel;
  return category == Category::copy ? TaskKind::copy : TaskKind::memset;
}

class TaskImporter {
 public:
  TaskImporter(const Document& document, const Table<CallId, ApiCall>& calls, Trace& trace, Shard& shard)
      : document_(document),
        calls_(calls),
        trace_(trace),
        shard_(shard),
        frames_(document.texts.size()),
        has_task_(calls.size()) {
    for (const CallId call : calls.ids()) {
      const std::int64_t correlation = calls[call].record->correlation;
      if (correlation != absent) by_correlation_.emplace_back(correlation, call);
    }
    sort_runs(by_correlation_);
    const auto timed = std::ranges::find_if(document.records, &Record::has_time);
    if (timed != document.records.end()) start_ = timed->time.begin;
  }

  void add(const Record& record) {
    const std::string_view name = document_.texts[record.name];
    Task task{.time = record.time, .kind = kind_of(record.category), .device = device(record.device)};
    task.is_communication = task.kind == TaskKind::kernel && is_communication_kernel(name);

    // Correlations count the calls, so the next one dates a launch that the file lacks.
    const auto next = std::ranges::lower_bound(by_correlation_, std::pair{record.correlation, CallId{0}});
    const bool is_dated = record.correlation != absent && next != by_correlation_.end();
    if (is_dated && next->first == record.correlation) task.launch = next->second;

    if (!record.has_time) {
      trace_.health.count(Anomaly::untimed_task);
      task.time.begin = task.time.end = task.launch ? shard_.calls[task.launch].time.end : start_;
    }
    if (task.kind == TaskKind::copy) describe_copy(record, task);

    Time submitted = task.time.begin;
    if (task.launch) {
      submitted = shard_.calls[task.launch].time.begin;
      has_task_[task.launch] = true;
      if (task.time.begin < submitted) trace_.health.count(Anomaly::task_before_launch);
    } else {
      trace_.health.count(Anomaly::task_without_launch);
      if (is_dated) submitted = std::min(submitted, shard_.calls[next->second].time.begin - Duration{1});
    }

    FrameId& frame = frames_[record.name];
    if (!frame) frame = trace_.paths.intern({.name = std::string{name}, .origin = Origin::device});
    task.path = trace_.paths.child(
        task.launch ? shard_.calls[task.launch].path : trace_.paths.child(CallTree::root, "[no launch]"),
        frame);
    const TaskId id = shard_.tasks.add(task);
    streams_[{record.device, record.stream}].push_back({submitted, id});
    if (task.is_communication && record.has_time) add_collective(record, id);
  }

  Streams finish() && {
    for (const CallId call : calls_.ids()) {
      if (has_task_[call]) shard_.calls[call].meaning = Meaning::launch;
      if (calls_[call].kind == CudaCall::launch_kernel && !has_task_[call]) {
        trace_.health.count(Anomaly::launch_without_task);
      }
    }
    for (auto& [key, stream] : streams_) order(stream);
    return std::move(streams_);
  }

 private:
  DeviceId device(std::int64_t number) {
    DeviceId& id = devices_[number];
    if (id) return id;
    const auto known = document_.device_names.find(number);
    const bool is_named = known != document_.device_names.end() && !known->second.empty();
    return id = trace_.add_device(shard_, {is_named ? known->second : fmt::format("device {}", number)});
  }

  /// Old files name neither the group nor the collective, and then the kernel's name must do for both.
  void add_collective(const Record& record, TaskId kernel) {
    CollectivePart part = collective_of_kernel(
        kernel, document_.texts[record.collective ? record.collective : record.name],
        document_.texts[record.process_group], record.process_group || document_.world_size <= 2);
    part.size = static_cast<std::uint32_t>(std::max<std::int64_t>(record.group_size, 0));
    shard_.collectives.push_back(part);
  }

  void describe_copy(const Record& record, Task& task) {
    const std::string_view name = document_.texts[record.name];
    task.direction = direction_of(name);
    if (record.bytes >= 0) {
      task.bytes = record.bytes;
    } else {
      trace_.health.count(Anomaly::copy_without_size);
    }
    if (!task.launch) return;
    const std::string_view call = document_.texts[calls_[task.launch].record->name];
    task.blocks_launch = copy_blocks(call, task.direction, contains(name, "Pageable"));
  }

  void order(std::vector<Submission>& stream) {
    sort_runs(stream, {},
              [&](const Submission& entry) { return std::pair{shard_.tasks[entry.task].time, entry.time}; });
    for (std::size_t i = stream.size() - 1; i > 0; --i) {
      stream[i - 1].time = std::min(stream[i - 1].time, stream[i].time);
      if (shard_.tasks[stream[i].task].time.begin < shard_.tasks[stream[i - 1].task].time.end) {
        trace_.health.count(Anomaly::overlapping_tasks);
      }
    }
  }

  const Document& document_;
  const Table<CallId, ApiCall>& calls_;
  Trace& trace_;
  Shard& shard_;
  Time start_;
  std::vector<std::pair<std::int64_t, CallId>> by_correlation_;
  std::map<std::int64_t, DeviceId> devices_;
  Table<TextId, FrameId> frames_;
  Table<CallId, bool> has_task_;
  Streams streams_;
};

}  // namespace

Streams import_tasks(const Document& document, const Table<CallId, ApiCall>& calls, Trace& trace,
                     Shard& shard) {
  TaskImporter importer{document, calls, trace, shard};
  for (const Record& record : document.records) {
    if (record.is_task()) importer.add(record);
  }
  return std::move(importer).finish();
}

}  // namespace hetscope::kineto
