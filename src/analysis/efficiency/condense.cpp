#include "analysis/efficiency/condense.hpp"

#include <algorithm>
#include <set>

#include "analysis/blame/elapsed.hpp"
#include "analysis/index/lanes.hpp"
#include "analysis/index/named_paths.hpp"
#include "analysis/profile/host_states.hpp"
#include "analysis/steady/steady_state.hpp"
#include "base/cpp_names.hpp"

namespace hetscope {
namespace {

/// One of the trace's paths, which differ by line and signature too.
struct Entry {
  PathKind kind = PathKind::code;
  Costs costs;
  Duration idle{};    ///< beside Cost::standby
  Duration traced{};  ///< in the timelines

  void raise_to(PathKind other) { kind = std::max(kind, other); }
  HETSCOPE_FIELDS(Entry, kind, costs, idle, traced)
};

using Entries = Table<PathId, Entry>;

struct ThreadWaits {
  std::vector<Interval> for_devices;
  std::vector<Interval> for_work;  ///< or for the thread or process that it was handed to
};

Table<ThreadId, ThreadWaits> waits_by_thread(const Rank& rank) {
  Table<ThreadId, ThreadWaits> waits(rank.shard->threads.size());
  for (const HostWait& wait : rank.waits)
    waits[rank.shard->calls[wait.call].thread].for_devices.push_back(wait.time);
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.thread && wait.kind == WaitKind::hand_over) waits[wait.thread].for_work.push_back(wait.time);
  }
  return waits;
}

/// Finds the parts of a thread's time that are waits, and those in which it has no part in the run. The
/// latter would grow with the window, once for each worker, watchdog and parent shell.
void divide_thread(const TraceIndex& run, const Rank& rank, ThreadId thread, ThreadWaits waits,
                   Entries& entries) {
  const IntervalSet for_devices{std::move(waits.for_devices)};
  const IntervalSet for_work{std::move(waits.for_work)};
  const bool drives = rank.drives(thread);
  const bool is_sampled = rank.shard->threads[thread].sample_period > Duration{};
  for (const Slice& slice : slices_in(rank.timelines[thread], run.window)) {
    const Interval time = slice.time.clip(run.window);
    entries[slice.path].traced += time.length();
    const bool is_parked = slice.state == ThreadState::parked || rank.standby_calls.contains(slice.path);
    if (is_parked && !drives) continue;  // standby
    // Without samples, only its name tells that a call blocks, and not whether it is parked.
    const bool is_idle = is_sampled ? rank.is_bystander(thread) && slice.state == ThreadState::blocked
                                    : !drives && run.trace.paths.frame(slice.path).origin == Origin::system;
    const Duration idle = is_idle ? time.length() : for_work.overlap(time);
    const Duration device_wait = for_devices.overlap(time);
    const Duration all_waits = is_parked ? time.length() : rank.waiting[thread].overlap(time);
    Entry& entry = entries[slice.path];
    entry.idle += idle;
    entry.costs.device_wait += device_wait;
    entry.costs.peer_wait += std::max(all_waits - device_wait - idle, Duration{});
  }
}

PathKind kind_of(const Call& call) {
  if (call.is_device_api()) return call.meaning == Meaning::wait ? PathKind::wait : PathKind::call;
  return call.meaning == Meaning::communicate ? PathKind::mpi : PathKind::threads;
}

void add_rank(const TraceIndex& run, const Rank& rank, Entries& entries) {
  const Shard& shard = *rank.shard;
  Table<ThreadId, ThreadWaits> waits = waits_by_thread(rank);
  for (const ThreadId thread : shard.threads.ids())
    divide_thread(run, rank, thread, std::move(waits[thread]), entries);
  for (const Call& call : shard.calls) entries[call.path].raise_to(kind_of(call));
  for (const MessageEnd& end : shard.messages) {
    if (end.is_send && end.posted) entries[shard.calls[end.posted].path].costs.bytes += end.bytes;
  }
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.kernel) entries[wait.path].costs.peer_wait += wait.time.length();
  }
}

/// Each busy instant goes in equal parts to the running kernels, or without one, to the copies and memsets.
void split_busy_time(const DeviceLoad& device, Interval window, Entries& entries) {
  struct Row {
    Interval time;
    PathId path;
    bool is_transfer;
  };
  std::vector<Row> rows;
  for (const TaskRef& task : device.tasks)
    rows.push_back({task->time, task->path, task->kind != TaskKind::kernel});
  share_among_first(rows, window, &Row::is_transfer,
                    [&](const Row& row, Duration share) { entries[row.path].costs.time += share; });
}

void add_entries(Entries& own, const Entries& other) {
  for (const PathId path : own.ids()) {
    own[path].raise_to(other[path].kind);
    own[path].costs += other[path].costs;
    own[path].idle += other[path].idle;
    own[path].traced += other[path].traced;
  }
}

void add_report(const Report& report, Entries& entries) {
  for (const auto& [path, cost] : report.host_profile) {
    const Duration time = std::max(cost.time - cost.standby - entries[path].idle, Duration{});
    entries[path].costs += {.time = time,
                            .sampled = std::min(cost.sampled, time),
                            .overlap = std::min(cost.overlapped, time),
                            .visits = cost.count};
  }
  for (const auto& [path_costs, kind] : {std::pair{&report.kernel_profile, PathKind::kernel},
                                         {&report.transfer_profile, PathKind::transfer}}) {
    for (const auto& [path, cost] : *path_costs) {
      entries[path].raise_to(kind);
      entries[path].costs +=
          {.task_time = cost.time, .overlap = cost.overlapped, .visits = cost.count, .bytes = cost.bytes};
    }
  }
  for (const auto& [path, details] : report.details) {
    const Work work = details.declared.value_or(Work{});
    entries[path].costs += {.flops = work.flops,
                            .declared_bytes = work.bytes,
                            .metrics = details.metrics,
                            .counted = details.counted};
  }
  // Waits are found in the timeline, which knows nothing of the exact profile or of the split.
  for (Entry& entry : entries) {
    Costs& costs = entry.costs;
    costs.device_wait = std::min(costs.device_wait, costs.time);
    costs.peer_wait = std::min(costs.peer_wait, costs.time - costs.device_wait);
  }
}

void add_blame(const Report& report, Entries& entries) {
  for (const auto& [costs, blame] : {std::pair{&report.host_wait, &Costs::wait_blame},
                                     {&report.device_idle, &Costs::idle_blame},
                                     {&report.peer_wait, &Costs::peer_blame}}) {
    for (const auto& [path, cost] : *costs) entries[path].costs.*blame += cost.time;
  }
}

/// The timelines know nothing of instrumented functions' exact times, so their shares are put right by those.
void add_elapsed(const TraceIndex& run, const Graph& graph, const Report& report, Entries& entries) {
  for (const auto& [path, cost] : elapsed_time(run, graph)) entries[path].costs.elapsed = cost.time;
  for (const auto& [path, exact] : report.host_profile) {
    Entry& entry = entries[path];
    if (exact.time != entry.traced)
      entry.costs.elapsed = entry.traced > Duration{}
                                ? scaled(exact.time, ratio(entry.costs.elapsed, entry.traced))
                                : exact.time;
  }
}

void add_cycles(const ByUse<CostByPath>& cycles, Entries& entries) {
  for (std::size_t use = 0; use < cycles.size(); ++use) {
    for (const auto& [path, cost] : cycles.at(use)) entries[path].costs.cycles.at(use) = cost.time;
  }
}

std::uint64_t count_hosts(const TraceIndex& run) {
  std::set<std::string> hosts;
  for (const Shard& shard : run.trace.shards) hosts.insert(shard.host);
  run.group.sum(hosts);
  return hosts.size();
}

/// One path for each sequence of names that has a cost or leads to one. The runtime's internals and direct
/// recursion add no frames: they would spread one cost over paths that come and go with the problem's size.
class PathMerger {
 public:
  explicit PathMerger(const CallTree& source) : source_(source), merged_(source.size()) {}

  void add(PathId path, Entry entry) {
    if (is_internal(path)) entry.costs.visits = 0;
    if (entry.costs == Costs{}) return;
    const PathId id = path == CallTree::root ? child({}, "[unsampled]") : merge(path);
    paths_[id].kind = std::max(paths_[id].kind, entry.kind);
    paths_[id].costs += entry.costs;
  }
  Table<PathId, ProfiledPath> finish() && { return std::move(paths_); }

 private:
  [[nodiscard]] bool is_internal(PathId path) const {
    const auto is_system = [&](PathId id) { return source_.frame(id).origin == Origin::system; };
    return source_.depth(path) > 1 && is_system(path) && is_system(source_.parent(path));
  }

  PathId merge(PathId path) {
    if (path == CallTree::root || merged_[path]) return merged_[path];
    const PathId caller = merge(source_.parent(path));
    const Frame& frame = source_.frame(path);
    const std::string name = without_signature(frame.name);
    const bool recurs = caller && paths_[caller].name == name && !is_call(frame.origin);
    return merged_[path] = recurs || is_internal(path) ? caller : child(caller, name);
  }

  PathId child(PathId caller, const std::string& name) {
    PathId& id = children_[{caller, name}];
    if (!id) id = paths_.add({caller, name});
    return id;
  }

  const CallTree& source_;
  Table<PathId, PathId> merged_;
  std::map<std::pair<PathId, std::string>, PathId> children_;
  Table<PathId, ProfiledPath> paths_;
};

Table<PathId, ProfiledPath> merge_paths(const CallTree& paths, const Entries& entries,
                                        const std::optional<std::string>& region) {
  const auto is_inside = region ? with_callees(paths, paths_named(paths, *region)) : Table<PathId, bool>{};
  PathMerger merger{paths};
  for (const PathId path : entries.ids()) {
    if (!region || is_inside[path]) merger.add(path, entries[path]);
  }
  return std::move(merger).finish();
}

}  // namespace

RunProfile condense(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                    const Report& report, const ByUse<CostByPath>& cycles,
                    const std::optional<std::string>& region) {
  const Trace& trace = run.trace;
  Entries entries(trace.paths.size());
  for (const Rank& rank : run.ranks) add_rank(run, rank, entries);
  for (const DeviceLoad& device : run.devices) split_busy_time(device, run.window, entries);
  add_cycles(cycles, entries);
  run.group.all_reduce(entries, add_entries);
  add_report(report, entries);
  add_blame(report, entries);
  add_elapsed(run, graph, report, entries);

  RunProfile result{.command = trace.command,
                    .parameters = trace.parameters,
                    .region = region,
                    .window = run.window.length(),
                    .steady = steady.time.length(),
                    .sample_period = report.sample_period,
                    .devices = report.devices,
                    .cpu_energy = report.cpu_energy.total,
                    .gpu_energy = report.gpu_energy.total,
                    .paths = merge_paths(trace.paths, entries, region),
                    .machine = trace.machine,
                    .hosts = count_hosts(run),
                    .cycles = report.cycles,
                    .preemption = graph.baseline.saving,
                    .contention = report.contention ? report.contention->advice : ""};
  std::map<RankId, HostSummary> ranks;
  for (const Rank& rank : run.ranks) ranks[rank.id] = summarise_host(run, rank);
  run.group.unite(ranks);
  std::ranges::copy(ranks | std::views::values, std::back_inserter(result.ranks));
  Health health = trace.health;
  run.group.sum(health);
  for (const AnomalyInfo& info : anomalies) {
    if (health[info.anomaly] > 0) result.health.emplace(info.key, health[info.anomaly]);
  }
  return result;
}

}  // namespace hetscope
