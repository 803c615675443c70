#include "analysis/profile/profile.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/profile/anti_patterns.hpp"
#include "analysis/profile/cpu_use.hpp"
#include "analysis/profile/exact_profile.hpp"

namespace hetscope {
namespace {

/// When any of a rank's driving threads was in each state.
struct HostStates {
  IntervalSet waiting;
  IntervalSet in_api;
  IntervalSet running;
  IntervalSet in_mpi;
  IntervalSet peer_waiting;
  IntervalSet traced;
  IntervalSet busy;  ///< with work of its own: some thread has some, or none is waiting
  IntervalSet preempted;
  IntervalSet in_system;  ///< outside calls
};

IntervalSet time_waiting_for_peers(const Rank& rank) {
  std::vector<Interval> times;
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.thread && rank.drives(wait.thread) && wait.kind != WaitKind::hand_over)
      times.push_back(wait.time);
  }
  return IntervalSet{std::move(times)};
}

IntervalSet time_in_api(const Rank& rank) {
  std::vector<Interval> times;
  for (const Call& call : rank.shard->calls) {
    if (call.is_device_api() && rank.drives(call.thread)) times.push_back(call.time);
  }
  return IntervalSet{std::move(times)};
}

/// Most slices touch the one before.
void extend(std::vector<Interval>& times, Interval time) {
  if (!times.empty() && times.back().end == time.begin) {
    times.back().end = time.end;
  } else {
    times.push_back(time);
  }
}

HostStates host_states(const TraceIndex& run, const Rank& rank) {
  std::vector<Interval> waiting;
  std::vector<Interval> running;
  std::vector<Interval> in_mpi;
  std::vector<Interval> traced;
  std::vector<Interval> busy;
  std::vector<Interval> preempted;
  std::vector<Interval> in_system;
  for (const HostWait& wait : rank.waits) waiting.push_back(wait.time);
  for (const ThreadId thread : rank.drivers) {
    for (const Slice& slice : rank.timelines[thread]) {
      const bool is_mpi = run.trace.paths.frame(slice.path).origin == Origin::mpi;
      std::vector<Interval>& working = is_mpi ? in_mpi : running;
      if (slice.use == CpuUse::preempted) extend(preempted, slice.time);
      if (is_system_time(slice.use)) extend(in_system, slice.time);
      rank.waiting[thread].visit_gaps(slice.time, [&](Interval part) {
        extend(traced, part);
        if (slice.state != ThreadState::parked && slice.use != CpuUse::preempted) extend(busy, part);
        if (slice.state == ThreadState::running) extend(working, part);
      });
    }
  }
  HostStates states{IntervalSet{std::move(waiting)}, time_in_api(rank),
                    IntervalSet{std::move(running)}, IntervalSet{std::move(in_mpi)},
                    time_waiting_for_peers(rank),    IntervalSet{std::move(traced)}};
  states.preempted = IntervalSet{std::move(preempted)};
  for (const Interval part :
       states.waiting.unite(states.peer_waiting).unite(states.preempted).gaps(run.window))
    busy.push_back(part);
  states.busy = IntervalSet{std::move(busy)};
  states.in_system = IntervalSet{std::move(in_system)};
  return states;
}

void summarise_host(const HostStates& states, Interval window, HostSummary& host) {
  IntervalSet claimed;
  const auto claim = [&](const IntervalSet& more) {
    const Duration before = claimed.overlap(window);
    claimed = claimed.unite(more);
    return claimed.overlap(window) - before;
  };
  const auto claimed_of = [&](const IntervalSet& set) {
    Duration time{};
    for (const Interval part : set.parts()) time += claimed.overlap(part.clip(window));
    return time;
  };
  Duration preempted{};
  const auto newly_preempted = [&] {
    const Duration before = std::exchange(preempted, claimed_of(states.preempted));
    return preempted - before;
  };
  host.waiting += claim(states.waiting);
  newly_preempted();
  host.in_api += claim(states.in_api);
  host.parts.preempted_in_api += newly_preempted();
  const IntervalSet not_in_user_code = states.preempted.unite(states.in_system);
  host.parts.system_working -= claimed_of(not_in_user_code) - preempted;
  host.working += claim(states.running);
  host.parts.preempted_working += newly_preempted();
  host.parts.system_working += claimed_of(not_in_user_code) - preempted;
  host.in_mpi += claim(states.in_mpi);
  host.parts.preempted_in_mpi += newly_preempted();
  host.parts.preempted += states.preempted.overlap(window);
  host.peer_waiting += claim(states.peer_waiting);
  host.blocked += claim(states.traced);
  host.untraced += window.length() - claimed.overlap(window);
}

void profile_thread(const TraceIndex& run, const Rank& rank, ThreadId thread, const IntervalSet& device_busy,
                    CostByPath& path_costs) {
  for (const Span& span : rank.shard->threads[thread].spans) {
    if (span.time.begin <= run.window.end && run.window.begin <= span.time.end)
      path_costs.book(span.path, {.count = 1});
  }
  for (const Slice& slice : slices_in(rank.timelines[thread], run.window)) {
    const Interval time = slice.time.clip(run.window);
    Cost cost{.time = time.length(), .sampled = slice.is_sampled ? time.length() : Duration{}};
    if (slice.state != ThreadState::parked && !rank.standby_calls.contains(slice.path)) {
      rank.waiting[thread].visit_gaps(time, [&](Interval part) {
        cost.overlapped += device_busy.overlap(part);
        if (slice.use != CpuUse::preempted) cost.active += part.length();
      });
    } else if (!rank.drives(thread)) {
      cost.standby = cost.time;
    }
    path_costs.book(slice.path, cost);
  }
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

HostSummary summarise_host(const TraceIndex& run, const Rank& rank) {
  HostSummary host;
  summarise_host(host_states(run, rank), run.window, host);
  return host;
}

void profile(const TraceIndex& run, Report& report) {
  describe_recording(run, report);
  ExactProfile exact{run.trace.paths, run.unsampled};
  for (const Rank& rank : run.ranks) {
    const HostStates states = host_states(run, rank);
    summarise_host(states, run.window, report.host);
    profile_threads(run, rank, exact, report);
    add_details(*rank.shard, report);
    profile_tasks(*rank.shard, states.busy, report);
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
