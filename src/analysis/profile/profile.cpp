#include "analysis/profile/profile.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/profile/anti_patterns.hpp"
#include "analysis/profile/cpu_use.hpp"
#include "analysis/profile/exact_profile.hpp"
#include "analysis/profile/host_states.hpp"

namespace hetscope {
namespace {

void profile_thread(const TraceIndex& run, const Rank& rank, ThreadId thread, const IntervalSet& device_busy,
                    CostByPath& path_costs) {
  std::unordered_map<PathId, Cost> costs;  // far faster than booking each slice
  for (const Span& span : rank.shard->threads[thread].spans) {
    if (span.time.begin <= run.window.end && run.window.begin <= span.time.end) ++costs[span.path].count;
  }
  for (const Slice& slice : slices_in(rank.timelines[thread], run.window)) {
    const Interval time = slice.time.clip(run.window);
    Cost& cost = costs[slice.path];
    cost.time += time.length();
    if (slice.is_sampled) cost.sampled += time.length();
    if (slice.state != ThreadState::parked && !rank.standby_calls.contains(slice.path)) {
      rank.waiting[thread].visit_gaps(time, [&](Interval part) {
        cost.overlapped += device_busy.overlap(part);
        if (slice.use != CpuUse::preempted) cost.active += part.length();
      });
    } else if (!rank.drives(thread)) {
      cost.standby += time.length();
    }
  }
  for (const auto& [path, cost] : costs) path_costs.book(path, cost);
}

void profile_threads(const TraceIndex& run, const Rank& rank, ExactProfile& exact, Report& report) {
  CostByPath& path_costs = report.host_profile;
  HostSummary::Parts& parts = report.host.parts;
  Duration system{};
  IntervalSet device_busy;
  for (const DeviceId device : rank.shard->devices) device_busy = device_busy.unite(run.devices[device].busy);
  for (const ThreadId id : rank.shard->threads.ids()) {
    const Thread& thread = rank.shard->threads[id];
    CostByPath sampled = split_cpu_use(rank, id, run.window);
    if (rank.drives(id)) system += sampled.total().system;
    parts.has_system_time |= thread.has_system_time;
    parts.has_preemption |= !thread.cores.empty();
    if (thread.ranges.empty() && thread.tallies.empty()) {
      path_costs += sampled;
      profile_thread(run, rank, id, device_busy, path_costs);
      continue;
    }
    profile_thread(run, rank, id, device_busy, sampled);
    for (const auto& [path, cost] : exact.correct(thread, sampled)) path_costs.book(path, cost);
  }
  parts.system += std::min(system, run.window.length());
}

void add_details(const Shard& shard, Report& report) {
  for (const Thread& thread : shard.threads) {
    for (const Span& range : thread.ranges) report.details[range.path].is_timed = true;
    for (const Tally& tally : thread.tallies)
      report.details[tally.path] += {.is_timed = tally.time.has_value(), .is_throttled = !tally.time};
  }
  for (const auto& [task, shape] : shard.shapes) ++report.details[shard.tasks[task].path].shapes[shape];
  for (const auto& [path, work] : shard.declared) report.details[path] += {.declared = work};
  for (const auto& [task, work] : shard.task_work)
    report.details[shard.tasks[task].path] += {.declared = work};
  for (const auto& [task, counts] : shard.task_counts) {
    for (const auto& [metric, value, source] : counts.figures) {
      if (std::ranges::count(anti_patterns, metric, &AntiPattern::metric) > 0)
        continue;  // shares do not add up
      Total& total = report.details[shard.tasks[task].path].counted[name_of(source, metric)];
      total = {total.sum + static_cast<std::uint64_t>(value), total.launches + 1};
    }
  }
  for (const auto& [path, count] : shard.events) report.details[path].metrics.events += count;
  report.totals.migrations += shard.migrations;
}

void profile_tasks(const Shard& shard, const IntervalSet& host_busy, Report& report) {
  Totals& totals = report.totals;
  for (const Task& task : shard.tasks) {
    if (!task.is_work()) continue;
    const Cost cost{.time = task.time.length(),
                    .overlapped = host_busy.overlap(task.time),
                    .count = 1,
                    .bytes = task.bytes.value_or(0)};
    (task.kind == TaskKind::kernel ? report.kernel_profile : report.transfer_profile).book(task.path, cost);
    if (task.kind == TaskKind::kernel) {
      ++totals.kernels;
      totals.kernel_time += cost.time;
      if (task.is_communication()) totals.communication_time += cost.time;
    } else if (task.kind == TaskKind::copy) {
      ++totals.copies;
      totals.copy_time += cost.time;
      totals.bytes_copied += cost.bytes;
    } else {
      ++totals.memsets;
    }
  }
}

DeviceSummary summarise_device(const Device& device, const DeviceLoad& load) {
  DeviceSummary summary{.name = device.name,
                        .busy = load.busy.length(),
                        .compute_busy = load.compute.length(),
                        .communication_busy = load.compute.length() - load.computing().length()};
  for (const Rank* rank : load.ranks) summary.ranks.push_back(rank->number);
  return summary;
}

void describe_recording(const TraceIndex& run, Report& report) {
  report.ranks = run.directory.size();
  report.window = run.window.length();
  report.own_cost = run.trace.own_cost;
  for (const Shard& shard : run.trace.shards) {
    for (const Thread& thread : shard.threads) {
      report.own_cost += thread.profiler_cost + thread.timing_cost;
      report.sample_period = std::max(report.sample_period, thread.sample_period);
    }
  }
  run.group.sum(report.own_cost);
  report.sample_period = run.group.most(report.sample_period);
}

}  // namespace

void profile(const TraceIndex& run, Report& report) {
  describe_recording(run, report);
  ExactProfile exact{run.trace.paths, run.unsampled};
  for (const Rank& rank : run.ranks) {
    std::vector<Interval> busy;
    add_to(report.host, summarise_host(run, rank, rank.shard->tasks.empty() ? nullptr : &busy));
    profile_threads(run, rank, exact, report);
    add_details(*rank.shard, report);
    profile_tasks(*rank.shard, IntervalSet{std::move(busy)}, report);
    report.totals.messages +=
        static_cast<std::uint64_t>(std::ranges::count_if(rank.shard->messages, &MessageEnd::is_send));
    for (const Call& call : rank.shard->calls) {
      if (call.found_unfinished && call.is_device_api()) ++report.totals.unfinished_queries;
    }
    for (const PeerWait& wait : rank.peer_waits) {
      if (wait.kernel) report.totals.communication_wait += wait.time.length();
    }
  }
  if (!run.trace.event.empty()) report.measured.push_back(&PathMetrics::events);
  run.group.sum(report.totals, report.host, report.host_profile, report.kernel_profile,
                report.transfer_profile, report.details);
  std::map<DeviceId, DeviceSummary> devices;
  for (const DeviceId id : run.own_devices)
    devices[id] = summarise_device(run.trace.devices[id], run.devices[id]);
  run.group.unite(devices);
  for (auto& [id, device] : devices) report.devices.push_back(std::move(device));
}

}  // namespace hetscope
