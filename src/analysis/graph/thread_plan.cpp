#include "analysis/graph/thread_plan.hpp"

#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

class Planner {
 public:
  Planner(const TraceIndex& run, const Rank& rank, const Polling& polling)
      : run_(run), rank_(rank), shard_(*rank.shard), plan_{&polling} {}

  RankPlan plan(std::span<const Step> steps) && {
    plan_.threads = Table<ThreadId, RankPlan::OfThread>(shard_.threads.size());
    reserve();
    time_tasks();
    for (const CallId call : shard_.calls.ids()) add_device_waits(call);
    for (const Doubt& spin : plan_.polling->spins) add_stops(spin.call, spin.time, std::array{spin.task});
    for (const TaskId task : shard_.tasks.ids()) {
      const CallId launch = shard_.tasks[task].launch;
      if (!launch) continue;
      of(launch).moments.push_back(plan_.submitted[task]);
      if (shard_.awaits[launch].empty()) add_displacement(shard_.tasks[task]);
    }
    add_peer_waits();
    add_lives();
    for (const Step& step : steps) {
      if (step.thread) plan_.threads[step.thread].moments.push_back(step.time.end);
    }
    for (RankPlan::OfThread& thread : plan_.threads)
      std::ranges::stable_sort(thread.overlays, {}, &Overlay::time);
    return std::move(plan_);
  }

 private:
  RankPlan::OfThread& of(CallId call) { return plan_.threads[shard_.calls[call].thread]; }

  void reserve() {
    Table<ThreadId, std::size_t> stops(shard_.threads.size());
    for (const SyncDependency& dependency : rank_.dependencies) {
      if (dependency.participant.thread) ++stops[dependency.participant.thread];
    }
    for (const ThreadId id : stops.ids()) plan_.threads[id].stops.reserve(stops[id]);
  }

  template <class Tasks>
  [[nodiscard]] Time last_end(const Tasks& tasks) const {
    Time last = run_.window.begin;
    for (const TaskId task : tasks) last = std::max(last, plan_.ended[task]);
    return last;
  }

  void time_tasks() {
    plan_.submitted.reserve(shard_.tasks.size());
    plan_.ended.reserve(shard_.tasks.size());
    for (const Task& task : shard_.tasks) {
      const Interval launch = task.launch ? shard_.calls[task.launch].time : task.time;
      plan_.submitted.add(std::clamp(task.time.begin, launch.begin, launch.end));
      plan_.ended.add(task.time.end);
    }
    for (const TaskId task : shard_.tasks.ids()) {
      if (!shard_.tasks[task].is_work()) plan_.ended[task] = last_end(shard_.needs[task]);
    }
  }

  template <class Tasks>
  void add_stops(CallId call, Interval limits, const Tasks& tasks) {
    const Interval wait = plan_.wait_for(tasks, limits);
    const auto add = [&](TaskId task) {
      of(call).stops.push_back({wait, task, {}, shard_.calls[call].path});
    };
    for (const TaskId task : tasks) plan_.polling->visit_holders(task, add);
  }

  void add_device_waits(CallId id) {
    if (shard_.awaits[id].empty() || plan_.polling->lies_in_loop(id)) return;
    const Interval call{plan_.polling->wait_begins[id], shard_.calls[id].time.end};
    for (const TaskId task : shard_.awaits[id]) {
      if (shard_.tasks[task].launch == id && shard_.tasks[task].is_work())
        return add_blocking_launch(id, task);
    }
    add_stops(id, call, shard_.awaits[id]);
  }

  /// Its time behind earlier tasks is a wait, its overlap with its own task is that task's, and the rest is
  /// host work.
  void add_blocking_launch(CallId id, TaskId own) {
    const Interval call = shard_.calls[id].time;
    const Task& task = shard_.tasks[own];
    const Time submitted = plan_.submitted[own];
    // A small upload is staged, and its call returns while the stream is still busy.
    if (last_end(shard_.needs[own]) <= call.end) add_stops(id, {call.begin, submitted}, shard_.needs[own]);
    if (task.time.end <= call.end) return add_stops(id, {submitted, call.end}, std::array{own});
    const Activity activity = task.kind == TaskKind::kernel ? Activity::kernel : Activity::transfer;
    if (submitted < call.end) of(id).overlays.push_back({{submitted, call.end}, task.path, activity});
  }

  /// A CPU device may take the very core that launches its kernel. That time is the kernel's.
  void add_displacement(const Task& task) {
    if (!task.computes() || !run_.trace.devices[task.device].is_cpu) return;
    const Call& launch = shard_.calls[task.launch];
    const Interval both = launch.time.clip(task.time);
    for (const Slice& slice : slices_in(rank_.timelines[launch.thread], both)) {
      if (slice.use == CpuUse::preempted)
        of(task.launch).overlays.push_back({slice.time.clip(both), task.path, Activity::kernel});
    }
  }

  struct GilWait {
    Interval time;
    ThreadId last_holder;
  };
  using GilWaits = Table<ThreadId, std::vector<GilWait>>;

  /// A wait for the GIL is no edge, since the order in which threads take it is chance: an edge from a thread
  /// that wakes on a timer would hold the waiter to the times of the run. It lasts as long as the holders'
  /// work.
  void borrow_work(GilWait wait, const GilWaits& all, std::vector<Overlay>& overlays,
                   std::size_t depth = 0) const {
    if (wait.time.empty() || depth == all.size()) return;
    const std::vector<GilWait>& earlier = all[wait.last_holder];
    for (auto own = std::ranges::partition_point(
             earlier, [&](const GilWait& other) { return other.time.end <= wait.time.begin; });
         own != earlier.end() && own->time.begin < wait.time.end; ++own) {
      borrow_work({own->time.clip(wait.time), own->last_holder}, all, overlays, depth + 1);
    }
    for (const Slice& slice : slices_in(rank_.timelines[wait.last_holder], wait.time)) {
      if (slice.is_sampled && slice.state == ThreadState::running && slice.use != CpuUse::preempted)
        overlays.push_back({slice.time.clip(wait.time), slice.path, Activity::host, true});
    }
  }

  void add_peer_waits() {
    GilWaits gil_waits(shard_.threads.size());
    for (const auto& [participant, sync_point, keeps_order] : rank_.dependencies) {
      if (!participant.thread) continue;
      const Time until =
          std::clamp(run_.sync_points[sync_point].completes, participant.time.begin, participant.time.end);
      const Interval time{participant.time.begin, until};
      const ThreadId waker = run_.sync_points.last_arrival(sync_point).thread;
      if (participant.call &&
          run_.trace.paths.frame(shard_.calls[participant.call].path).name == frame_names::gil) {
        gil_waits[participant.thread].push_back({time, waker});
      } else if (keeps_order) {
        plan_.threads[participant.thread].stops.push_back({time, {}, sync_point});
      } else {
        plan_.threads[participant.thread].overlays.push_back({time, {}, Activity::host, true, waker});
      }
    }
    for (const ThreadId thread : gil_waits.ids()) {
      for (const GilWait& wait : gil_waits[thread])
        borrow_work(wait, gil_waits, plan_.threads[thread].overlays);
    }
    for (const PeerWait& wait : rank_.peer_waits) {
      if (wait.kind == WaitKind::absent_rank)
        plan_.threads[wait.thread].overlays.push_back(
            {wait.time, run_.named.absent_rank, Activity::communication});
    }
  }

  void add_lives() {
    for (const ThreadId id : shard_.threads.ids()) {
      const Thread& thread = shard_.threads[id];
      if (thread.life == never) continue;
      plan_.threads[id].moments.insert(plan_.threads[id].moments.end(), {thread.life.begin, thread.life.end});
      if (thread.creator && shard_.threads[thread.creator].life.contains(thread.life.begin))
        plan_.threads[thread.creator].moments.push_back(thread.life.begin);
      for (const Interval part : rank_.profiler.parts_in(thread.life))
        plan_.threads[id].overlays.push_back({part, run_.named.profiler, Activity::host});
    }
  }

  const TraceIndex& run_;
  const Rank& rank_;
  const Shard& shard_;
  RankPlan plan_;
};

}  // namespace

std::vector<RankPlan> plan_threads(const TraceIndex& run, const SteadyState& steady,
                                   std::span<const Polling> assumed) {
  std::vector<RankPlan> plans;
  for (const Rank& rank : run.ranks) {
    const Polling& polling = assumed.empty() ? rank.polling : assumed[rank.index];
    plans.push_back(Planner{run, rank, polling}.plan(steady.steps[rank.index]));
  }
  for (const SyncPointId sync_point : run.sync_points.ids()) {
    for (const Participant& participant : run.sync_points.arrivals(sync_point)) {
      if (participant.thread && run.directory.owns(participant.rank))
        plans[run.directory[participant.rank].index].threads[participant.thread].moments.push_back(
            participant.time.begin);
    }
  }
  return plans;
}

}  // namespace hetscope
