#include "analysis/profile.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace hetscope {
namespace {

Table<ThreadId, IntervalSet> waits_by_thread(const Rank& rank) {
  Table<ThreadId, std::vector<Interval>> waits(rank.shard->threads.size());
  for (const HostWait& wait : rank.waits) waits[rank.shard->calls[wait.call].thread].push_back(wait.time);
  Table<ThreadId, IntervalSet> result;
  for (std::vector<Interval>& own : waits) result.add(IntervalSet{std::move(own)});
  return result;
}

/// When any of a rank's driving threads was in each state.
struct HostStates {
  IntervalSet waiting;
  IntervalSet in_api;
  IntervalSet running;
  IntervalSet traced;
  IntervalSet busy;  ///< with work of its own: some thread has some, or none is waiting for a device
};

HostStates host_states(const Rank& rank, const Table<ThreadId, IntervalSet>& waits, Interval window) {
  std::vector<Interval> waiting;
  std::vector<Interval> in_api;
  std::vector<Interval> running;
  std::vector<Interval> traced;
  std::vector<Interval> busy;
  for (const HostWait& wait : rank.waits) waiting.push_back(wait.time);
  for (const Call& call : rank.shard->calls) {
    if (std::ranges::binary_search(rank.drivers, call.thread)) in_api.push_back(call.time);
  }
  for (const ThreadId thread : rank.drivers) {
    for (const Slice& slice : rank.timelines[thread]) {
      traced.push_back(slice.time);
      if (slice.state == ThreadState::running) running.push_back(slice.time);
      if (slice.state == ThreadState::parked) continue;
      for (const Interval part : waits[thread].gaps(slice.time)) busy.push_back(part);
    }
  }
  HostStates states{IntervalSet{std::move(waiting)}, IntervalSet{std::move(in_api)},
                    IntervalSet{std::move(running)}, IntervalSet{std::move(traced)}};
  for (const Interval part : states.waiting.gaps(window)) busy.push_back(part);
  states.busy = IntervalSet{std::move(busy)};
  return states;
}

void summarise_host(const HostStates& states, Interval window, HostSummary& host) {
  IntervalSet claimed;
  const auto claim = [&](const IntervalSet& more) {
    const Duration before = claimed.overlap(window);
    claimed = claimed.unite(more);
    return claimed.overlap(window) - before;
  };
  host.waiting += claim(states.waiting);
  host.in_api += claim(states.in_api);
  host.working += claim(states.running);
  host.blocked += claim(states.traced);
  host.untraced += window.length() - claimed.overlap(window);
}

void profile_threads(const Run& run, const Rank& rank, const Table<ThreadId, IntervalSet>& waits,
                     Ledger& ledger) {
  IntervalSet device_busy;
  for (const DeviceId device : rank.shard->devices) device_busy = device_busy.unite(run.devices[device].busy);

  for (const ThreadId thread : rank.shard->threads.ids()) {
    for (const Span& span : rank.shard->threads[thread].spans) {
      if (span.time.begin <= run.window.end && run.window.begin <= span.time.end)
        ledger.book(span.path, {.count = 1});
    }
    for (const Slice& slice : slices_in(rank.timelines[thread], run.window)) {
      const Interval time = slice.time.clip(run.window);
      Cost cost{.time = time.length(), .sampled = slice.is_sampled ? time.length() : Duration{}};
      if (slice.state != ThreadState::parked) {
        for (const Interval part : waits[thread].gaps(time)) cost.overlapped += device_busy.overlap(part);
      } else if (!std::ranges::binary_search(rank.drivers, thread)) {
        cost.standby = cost.time;
      }
      ledger.book(slice.path, cost);
    }
  }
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
      if (task.is_communication) totals.communication_time += cost.time;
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
  std::vector<Interval> computing;
  for (const TaskRef& task : load.tasks) {
    if (task->kind == TaskKind::kernel && !task->is_communication) computing.push_back(task->time);
  }
  DeviceSummary summary{
      .name = device.name,
      .busy = load.busy.length(),
      .compute_busy = load.compute.length(),
      .communication_busy = load.compute.length() - IntervalSet{std::move(computing)}.length()};
  for (const Rank* rank : load.ranks) summary.ranks.push_back(rank->number);
  return summary;
}

}  // namespace

void profile(const Run& run, Report& report) {
  for (const Rank& rank : run.ranks) {
    const Table<ThreadId, IntervalSet> waits = waits_by_thread(rank);
    const HostStates states = host_states(rank, waits, run.window);
    summarise_host(states, run.window, report.host);
    profile_threads(run, rank, waits, report.host_profile);
    profile_tasks(*rank.shard, states.busy, report);
  }
  for (const DeviceId device : run.devices.ids()) {
    report.devices.push_back(summarise_device(run.trace.devices[device], run.devices[device]));
  }
}

}  // namespace hetscope
