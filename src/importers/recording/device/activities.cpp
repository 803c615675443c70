#include "importers/recording/device/activities.hpp"

#include <map>

#include "base/interval_set.hpp"
#include "importers/common/cuda_meanings.hpp"
#include "importers/recording/device/graph_edges.hpp"
#include "importers/recording/device/streams.hpp"

namespace hetscope::recording {
namespace {

using format::Operation;

std::array<std::uint32_t, 3> unpack(Field size) {
  return {static_cast<std::uint32_t>(size), static_cast<std::uint16_t>(size >> 32U),
          static_cast<std::uint16_t>(size >> 48U)};
}

LaunchShape to_shape(const format::Shape& shape) {
  return {unpack(shape.grid), unpack(shape.block), static_cast<std::uint32_t>(shape.registers),
          static_cast<std::uint32_t>(shape.shared_bytes), static_cast<std::uint32_t>(shape.local_bytes)};
}

/// `details` are those of the kernel's launch.
CollectivePart collective_of(std::string_view kernel, Details details) {
  if (!details.has(format::Kind::launch_group)) return collective_named(kernel, "");
  const auto [id, size] = details.last<format::LaunchGroup>();
  CollectivePart part = collective_named(kernel, std::to_string(id));
  part.size = static_cast<std::uint32_t>(size);
  return part;
}

IntervalSet times_without_room(const ProcessLog& log) {
  std::vector<Interval> times;
  for (const format::Overhead& overhead : log.overheads) {
    if (overhead.chore == format::Chore::awaiting_room)
      times.push_back(to_interval(overhead.begin, overhead.duration));
  }
  return IntervalSet{std::move(times)};
}

/// No stream holds a migration, and no call waits for one.
void add_moved_pages(const ProcessLog& log, Devices& devices, Shard& shard, CallTree& paths) {
  for (const format::MovedPages& moved : log.moved_pages) {
    Task task = blank_task(moved.operation);
    task.time = to_interval(moved.begin, moved.duration);
    shard.migrations += {1, moved.bytes, task.time.length()};
    // The driver stamps these itself, and may use another clock.
    if (!log.time.contains(task.time.begin)) continue;
    const auto way =
        static_cast<std::size_t>(task.direction) - static_cast<std::size_t>(Direction::to_device);
    const char* name = std::array{"migration to device", "migration to host", "migration to peer"}.at(way);
    task.purpose = Purpose::migration;
    task.device = devices.find_or_add(moved.device);
    task.stream = UINT32_MAX - static_cast<std::uint32_t>(way);
    task.bytes = moved.bytes;
    task.path = paths.child(paths.child(CallTree::root, "[no launch]"),
                            paths.intern({.name = name, .origin = Origin::device}));
    shard.tasks.add(task);
  }
}

class ActivityImporter {
 public:
  ActivityImporter(const ProcessLog& log, Devices& devices, Shard& shard, Trace& trace)
      : log_(log),
        devices_(devices),
        shard_(shard),
        trace_(trace),
        model_(shard, trace.health),
        streams_(log, model_),
        graph_edges_(log),
        without_room_(times_without_room(log)) {
    for (const format::Queue& queue : log.queues) {
      if (queue.id == format::context_of(queue.id)) context_devices_[queue.id] = queue.device;
    }
  }

  void add_without_launch(const LoggedActivity& activity) {
    trace_.health.count(Anomaly::task_without_launch);
    model_.submit(streams_.id_of(activity.stream), add_task(activity, {}));
  }

  /// `activities` are its own, by their begins.
  void add(const LoggedCall& call, CallId id, std::span<const LoggedActivity* const> activities) {
    model_.advance(call.time().begin);
    if (!activities.empty()) launch(call, id, activities);
    if (call.has(format::call_failed)) return;
    if (call.operation == Operation::kernel && activities.empty() && !streams_.is_capturing()) miss_kernel();
    streams_.add(call, id);
  }

 private:
  void miss_kernel() {
    if (log_.lacks_hip_tasks) return;  // a notice says why
    if (!log_.ended_in_order || log_.lost_records > 0 || log_.hip_clock)
      return trace_.health.count(Anomaly::launch_without_task);
    trace_.health.explain(Anomaly::launch_without_task,
                          "CUPTI did not give all launched kernels: another of its clients, such as "
                          "PyTorch's profiler, may have taken them.");
  }

  void launch(const LoggedCall& call, CallId id, std::span<const LoggedActivity* const> activities) {
    std::vector<std::pair<StreamId, TaskId>> graph;
    std::vector<std::pair<Field, TaskId>> nodes;
    for (const LoggedActivity* activity : activities) {
      const TaskId task = add_task(*activity, id, call.details);
      if (call.operation == Operation::launch_graph) {
        graph.emplace_back(streams_.id_of(activity->stream), task);
        nodes.emplace_back(activity->graph_node, task);
        continue;
      }
      Task& added = shard_.tasks[task];
      added.blocks_launch = added.kind == TaskKind::copy && !call.on_behalf_of &&
                            copy_blocks(trace_.paths.frame(shard_.calls[id].path).name, shard_.calls[id].time,
                                        added, log_.text(activity->name).ends_with(format::pageable_mark));
      model_.submit(streams_.id_of(activity->stream), task);
    }
    if (!graph.empty()) model_.submit_graph(streams_.id_of(call.queue), graph, call.time().begin);
    graph_edges_.add(nodes, shard_);
    if (!call.on_behalf_of)
      model_.end_launch(id, 2 * without_room_.overlap(call.time()) > call.time().length());
  }

  TaskId add_task(const LoggedActivity& activity, CallId launch, Details details = {}) {
    Task task = blank_task(activity.operation);
    task.time = to_interval(activity.begin, activity.duration);
    if (activity.begin == 0) {
      trace_.health.count(Anomaly::untimed_task);
      task.time.begin = task.time.end = launch ? shard_.calls[launch].time.end : log_.time.begin;
    }
    if (launch && task.time.begin < shard_.calls[launch].time.begin)
      trace_.health.count(Anomaly::task_before_launch);
    task.launch = launch;
    task.device = devices_.find_or_add(context_devices_[format::context_of(activity.stream)]);
    task.stream = static_cast<std::uint32_t>(activity.stream - format::context_of(activity.stream));
    task.path = devices_.path_of_task(
        launch ? shard_.calls[launch].path : trace_.paths.child(CallTree::root, "[no launch]"), task.kind,
        activity.name);
    if (task.kind != TaskKind::kernel && activity.bytes != format::unknown_size) task.bytes = activity.bytes;
    const std::string& name = trace_.paths.frame(task.path).name;
    if (task.kind == TaskKind::kernel) {
      task.purpose = purpose_of_kernel(name);
      task.has_only_doubles = devices_.has_only_doubles(activity.name);
    }

    const TaskId id = shard_.tasks.add(task);
    if (activity.shape) shard_.shapes.emplace_back(id, to_shape(*activity.shape));
    if (task.is_communication() && shard_.rank && activity.begin != 0)
      shard_.collectives.emplace_back(collective_of(name, details)).kernel = id;
    return id;
  }

  const ProcessLog& log_;
  Devices& devices_;
  Shard& shard_;
  Trace& trace_;
  StreamModel model_;
  StreamAdapter streams_;
  GraphEdges graph_edges_;
  IntervalSet without_room_;
  std::unordered_map<Field, Field> context_devices_;
};

/// Each activity with the index of its call, or of the first call after its begin; in that order.
struct Placed {
  std::size_t call;
  bool has_launch;
  const LoggedActivity* activity;
};

/// The body of a conditional node has no correlation id. It belongs to the last graph that has begun to run.
void place_conditional_nodes(const ProcessLog& log, std::vector<Placed>& placed) {
  const auto is_body = [](const Placed& own) { return !own.has_launch && own.activity->graph_node != 0; };
  if (std::ranges::none_of(placed, is_body)) return;
  std::map<std::size_t, Field> begins;  // by launch
  for (const Placed& own : placed) {
    if (!own.has_launch || own.activity->graph_node == 0) continue;
    Field& begin = begins.try_emplace(own.call, own.activity->begin).first->second;
    begin = std::min(begin, own.activity->begin);
  }
  std::map<Field, std::size_t> launches;  // by that begin
  for (std::size_t i = 0; i < log.calls.size(); ++i) {
    if (log.calls[i].operation == Operation::launch_graph)
      launches[begins.contains(i) ? begins[i] : log.calls[i].begin] = i;
  }
  for (Placed& own : placed) {
    const auto next = launches.upper_bound(own.activity->begin);
    if (is_body(own) && next != launches.begin()) own = {std::prev(next)->second, true, own.activity};
  }
}

std::vector<Placed> place_activities(const ProcessLog& log) {
  if (log.activities.empty()) return {};
  std::vector<std::pair<Field, std::size_t>> correlations;
  for (std::size_t i = 0; i < log.calls.size(); ++i) {
    for (const format::Record& detail : log.calls[i].details.all()) {
      if (detail.kind == format::Kind::correlation)
        correlations.emplace_back(detail.as<format::Correlation>().id, i);
    }
  }
  const SortedMap<Field, std::size_t> by_correlation{std::move(correlations)};
  std::vector<Placed> placed;
  for (const LoggedActivity& activity : log.activities) {
    if (const std::size_t* launch = by_correlation.find(activity.correlation)) {
      placed.push_back({*launch, true, &activity});
      continue;
    }
    const auto next = std::ranges::upper_bound(log.calls, activity.begin, {}, &LoggedCall::begin);
    placed.push_back({static_cast<std::size_t>(next - log.calls.begin()), false, &activity});
  }
  place_conditional_nodes(log, placed);
  sort_runs(placed, {},
            [](const Placed& own) { return std::tuple{own.call, own.has_launch, own.activity->begin}; });
  return placed;
}

}  // namespace

void add_activities(const ProcessLog& log, std::span<const CallId> calls, Devices& devices, Shard& shard,
                    Trace& trace) {
  shard.migrations += log.migrations;
  const std::vector<Placed> placed = place_activities(log);
  ActivityImporter importer{log, devices, shard, trace};
  auto next = placed.begin();
  std::vector<const LoggedActivity*> own;
  for (std::size_t i = 0; i <= calls.size(); ++i) {
    own.clear();
    for (; next != placed.end() && next->call == i; ++next)
      next->has_launch ? own.push_back(next->activity) : importer.add_without_launch(*next->activity);
    if (i < calls.size() && log.calls[i].has(format::call_uses_streams))
      importer.add(log.calls[i], calls[i], own);
  }
  add_moved_pages(log, devices, shard, trace.paths);
}

}  // namespace hetscope::recording
