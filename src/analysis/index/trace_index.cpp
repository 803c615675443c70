#include "analysis/index/trace_index.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/index/adaptive_loops.hpp"
#include "analysis/index/earlier_work.hpp"
#include "analysis/index/first_uses.hpp"
#include "analysis/index/hand_overs.hpp"
#include "analysis/index/host_waits.hpp"
#include "analysis/index/peer_waits.hpp"
#include "analysis/index/poll_loops.hpp"
#include "analysis/index/sampled_time.hpp"
#include "analysis/index/unexplained_waits.hpp"
#include "analysis/index/unordered_waits.hpp"
#include "base/sort_runs.hpp"
#include "report/report.hpp"
#include "trace/path_union.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

std::vector<ThreadId> find_drivers(const Shard& shard) {
  std::set<ThreadId> drivers;
  for (const Task& task : shard.tasks) {
    if (task.is_work() && task.launch) drivers.insert(shard.calls[task.launch].thread);
  }
  if (drivers.empty()) {
    const bool has_main = std::ranges::any_of(shard.threads, &Thread::is_main);
    for (const ThreadId thread : shard.threads.ids()) {
      if (shard.threads[thread].is_main || !has_main) drivers.insert(thread);
    }
  }
  return {drivers.begin(), drivers.end()};
}

/// Other threads than these are bystanders, such as watchdogs, which may outlive the work by far.
Interval find_window(const Rank& rank) {
  const Shard& shard = *rank.shard;
  Interval window = never;
  for (const ThreadId thread : rank.drivers) window = window.hull(shard.threads[thread].life);
  for (const Thread& thread : shard.threads) {
    if (thread.is_main) window = window.hull(thread.life);
  }
  for (const Task& task : shard.tasks) {
    if (task.is_work()) window = window.hull(task.time);
  }
  return window;
}

std::vector<HostWait> find_waits(const Rank& rank, Interval window) {
  const Shard& shard = *rank.shard;
  std::vector<HostWait> waits;
  for (const CallId call : shard.calls.ids()) {
    Interval pending{window.begin, Time::min()};
    for (const TaskId id : shard.awaits[call]) {
      const Task& task = shard.tasks[id];
      pending.end = std::max(pending.end, task.time.end);
      // A thread that stands by for callbacks does so long before there is a task.
      if (shard.calls[call].meaning == Meaning::stand_by && task.launch)
        pending.begin = shard.calls[task.launch].time.begin;
    }
    const Interval wait =
        Interval{rank.polling.wait_begins[call], shard.calls[call].time.end}.clip(pending.clip(window));
    if (!wait.empty() && !rank.polling.lies_in_loop(call)) waits.push_back({wait, call});
  }
  return waits;
}

std::unordered_set<PathId> find_standby_calls(const Shard& shard) {
  std::unordered_set<PathId> paths;
  for (const Call& call : shard.calls) {
    if (call.meaning == Meaning::stand_by) paths.insert(call.path);
  }
  return paths;
}

Table<ThreadId, IntervalSet> waits_by_thread(const Rank& rank) {
  Table<ThreadId, std::vector<Interval>> waits(rank.shard->threads.size());
  for (const HostWait& wait : rank.waits) waits[rank.shard->calls[wait.call].thread].push_back(wait.time);
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.thread) waits[wait.thread].push_back(wait.time);
  }
  Table<ThreadId, IntervalSet> result;
  for (std::vector<Interval>& own : waits) result.add(IntervalSet{std::move(own)});
  return result;
}

void measure(DeviceLoad& device) {
  device.tasks.shrink_to_fit();
  sort_runs(device.tasks, {}, [](const TaskRef& task) { return task->time; });
  std::vector<Interval> all;
  std::vector<Interval> kernels;
  all.reserve(device.tasks.size());
  kernels.reserve(device.tasks.size());
  for (const TaskRef& task : device.tasks) {
    all.push_back(task->time);
    if (task->kind == TaskKind::kernel) kernels.push_back(task->time);
  }
  device.busy = IntervalSet{std::move(all)};
  device.compute = IntervalSet{std::move(kernels)};
}

Table<ThreadId, std::vector<Time>> wakeups_by_thread(const Shard& shard) {
  Table<ThreadId, std::vector<Time>> times(shard.threads.size());
  for (const Wakeup& wakeup : shard.wakeups) times[wakeup.by].push_back(wakeup.time);
  for (std::vector<Time>& own : times) std::ranges::sort(own);
  return times;
}

Table<ThreadId, std::vector<Time>> ends_of_failed_tests(const Shard& shard) {
  Table<ThreadId, std::vector<Time>> times(shard.threads.size());
  for (const Call& call : shard.calls) {
    if (call.found_unfinished) times[call.thread].push_back(call.time.end);
  }
  for (std::vector<Time>& own : times) sort_runs(own);
  return times;
}

void add_timelines(TraceIndex& run, CallTree& paths) {
  const std::size_t known_paths = paths.size();
  Turns turns;
  for (Rank& rank : run.ranks) {
    turns.begin(rank.id.index() + 1, paths.size());
    std::vector<const IntervalSet*> busy;
    for (const DeviceId device : rank.shard->devices) busy.push_back(&run.devices[device].busy);
    const Table<ThreadId, std::vector<Time>> wakeups = wakeups_by_thread(*rank.shard);
    const Table<ThreadId, std::vector<Time>> failures = ends_of_failed_tests(*rank.shard);
    for (const ThreadId id : rank.shard->threads.ids()) {
      const Thread& thread = rank.shard->threads[id];
      Timeline timeline = exact_timeline(thread.spans);
      if (thread.sample_period > Duration{}) {
        // A thread that calls no device API is blamed for no gap, and cutting its time would only cost.
        add_sampled_time(
            thread,
            {thread.spans.empty() ? std::span<const IntervalSet*>{} : busy, wakeups[id], failures[id]}, paths,
            rank.pools, timeline);
      }
      rank.timelines.add(std::move(timeline));
    }
  }
  if (run.group.is_alone() || !run.group.any(paths.size() > known_paths)) return;
  const Table<PathId, PathId> ids = unite_paths(paths, turns, run.group);
  for (Rank& rank : run.ranks) {
    for (Slice& slice : rank.timelines | std::views::join) slice.path = ids[slice.path];
  }
}

void find_awaited_threads(TraceIndex& run) {
  std::vector<SyncPointId> sync_points;
  for (Rank& rank : run.ranks) {
    rank.is_awaited = Table<ThreadId, bool>(rank.shard->threads.size());
    for (const PeerWait& wait : rank.peer_waits) sync_points.push_back(wait.sync_point);
  }
  PerMember<std::pair<RankId, ThreadId>> outgoing = run.group.per_member<std::pair<RankId, ThreadId>>();
  for (const SyncPointId sync_point : run.sync_points.originals(sync_points, run.group)) {
    for (const Participant& arrival : run.sync_points.arrivals(sync_point)) {
      if (arrival.thread)
        outgoing[run.directory[arrival.rank].owner].emplace_back(arrival.rank, arrival.thread);
    }
  }
  for (const auto& [rank, thread] : run.group.all_to_all_flat(std::move(outgoing)))
    run.ranks[run.directory[rank].index].is_awaited[thread] = true;
}

}  // namespace

IntervalSet DeviceLoad::computing() const {
  std::vector<Interval> times;
  for (const TaskRef& task : tasks) {
    if (task->kind == TaskKind::kernel && !task->is_communication()) times.push_back(task->time);
  }
  return IntervalSet{std::move(times)};
}

TraceIndex::TraceIndex(Trace& source, RankDirectory all_ranks, SyncPoints matched)
    : trace(source),
      group(all_ranks.group),
      directory(std::move(all_ranks)),
      named{source.paths.child(CallTree::root, unblamed_entries[0]),
            source.paths.child(CallTree::root, unblamed_entries[1]),
            source.paths.child(CallTree::root, unblamed_entries[2]),
            source.paths.child(CallTree::root, unblamed_entries[3]),
            source.paths.child(CallTree::root, unblamed_entries[4]),
            source.paths.child(CallTree::root, unblamed_entries[5])},
      unsampled(source.paths.child(CallTree::root, frame_names::unsampled)),
      devices(source.devices.size()),
      sync_points(std::move(matched)) {
  sync_points.share(directory);
  for (std::uint32_t index = 0; const Shard& shard : trace.shards) {
    const RankId id = directory.id_of(index);
    ranks.push_back({.shard = &shard,
                     .index = index++,
                     .id = id,
                     .number = directory[id].number,
                     .drivers = find_drivers(shard),
                     .profiler = IntervalSet{shard.profiler}});
    window = window.hull(find_window(ranks.back()));
  }
  window = {group.least(window.begin), group.most(window.end)};
  if (window.empty()) window = {};

  for (const Rank& rank : ranks) {
    for (const DeviceId device : rank.shard->devices) devices[device].ranks.push_back(&rank);
    for (const TaskId id : rank.shard->tasks.ids()) {
      const TaskRef task{&rank, id};
      if (task->is_work()) devices[task->device].tasks.push_back(task);
    }
  }
  for (const DeviceId id : devices.ids()) {
    measure(devices[id]);
    if (!devices[id].ranks.empty()) own_devices.push_back(id);
  }
  add_timelines(*this, source.paths);

  for (Rank& rank : ranks) {
    rank.polling = find_poll_loops(rank, trace.paths);
    rank.waits = find_waits(rank, window);
    rank.standby_calls = find_standby_calls(*rank.shard);
    infer_hand_overs(rank, trace.paths, window, sync_points, source.health);
  }
  find_peer_waits(sync_points, directory, trace.paths, ranks);
  find_awaited_threads(*this);
  for (Rank& rank : ranks) {
    find_unordered_waits(sync_points, trace.paths, rank, source.health);
    rank.host_waits = waits_of_host(rank, trace.paths);
    rank.waiting = waits_by_thread(rank);
    rank.earlier_work = find_earlier_work(*this, rank);
    rank.first_uses = find_first_uses(rank, trace.paths);
  }
  note_unexplained_waits(*this, source.health);
  note_adaptive_loops(*this, source.health);
}

}  // namespace hetscope
