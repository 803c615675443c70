#include "analysis/profile/host_states.hpp"

#include <utility>

namespace hetscope {
namespace {

/// When any of a rank's host threads was in each state.
struct HostStates {
  IntervalSet waiting;
  IntervalSet in_api;
  IntervalSet running;
  IntervalSet in_mpi;
  IntervalSet peer_waiting;
  IntervalSet traced;
  IntervalSet busy;  ///< with work of its own
  IntervalSet preempted;
  IntervalSet in_system;  ///< outside calls
};

/// The threads that stand for a rank's host: those that drive devices, and the main ones while none of those
/// lives.
class HostThreads {
 public:
  explicit HostThreads(const Rank& rank) : rank_(rank) {
    std::vector<Interval> lives;
    for (const ThreadId thread : rank.shard->threads.ids()) {
      if (rank.leads(thread)) leaders_.push_back(thread);
      if (rank.drives(thread)) lives.push_back(rank.shard->threads[thread].life);
    }
    driven_ = IntervalSet{std::move(lives)};
  }

  [[nodiscard]] std::span<const ThreadId> all() const { return leaders_; }

  /// Calls `visit` with each part of `time` in which the thread is one of them.
  template <class Visit>
  void visit_parts(ThreadId thread, Interval time, const Visit& visit) const {
    if (rank_.drives(thread)) return visit(time);
    if (rank_.leads(thread)) driven_.visit_gaps(time, visit);
  }

 private:
  const Rank& rank_;
  std::vector<ThreadId> leaders_;
  IntervalSet driven_;
};

IntervalSet time_waiting_for_peers(const Rank& rank) {
  std::vector<Interval> times;
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.thread && rank.drives(wait.thread) && wait.kind != WaitKind::hand_over)
      times.push_back(wait.time);
  }
  return IntervalSet{std::move(times)};
}

IntervalSet time_in_api(const Rank& rank, const HostThreads& threads) {
  std::vector<Interval> times;
  for (const Call& call : rank.shard->calls) {
    if (call.is_device_api())
      threads.visit_parts(call.thread, call.time, [&](Interval part) { times.push_back(part); });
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

/// Those that the timelines tell.
HostStates states_of_slices(const CallTree& paths, const Rank& rank, const HostThreads& threads,
                            Interval window) {
  std::vector<Interval> running;
  std::vector<Interval> in_mpi;
  std::vector<Interval> traced;
  std::vector<Interval> busy;
  std::vector<Interval> preempted;
  std::vector<Interval> in_system;
  const auto add = [&](ThreadId thread, Interval time) {
    for (const Slice& slice : slices_in(rank.timelines[thread], time)) {
      const Interval own = slice.time.clip(time);
      const bool is_mpi = paths.frame(slice.path).origin == Origin::mpi;
      std::vector<Interval>& working = is_mpi ? in_mpi : running;
      if (slice.use == CpuUse::preempted) extend(preempted, own);
      if (is_system_time(slice.use)) extend(in_system, own);
      rank.waiting[thread].visit_gaps(own, [&](Interval part) {
        extend(traced, part);
        if (slice.state != ThreadState::parked && slice.use != CpuUse::preempted) extend(busy, part);
        if (slice.state == ThreadState::running) extend(working, part);
      });
    }
  };
  for (const ThreadId thread : threads.all())
    threads.visit_parts(thread, window, [&](Interval part) { add(thread, part); });
  return {.running = IntervalSet{std::move(running)},
          .in_mpi = IntervalSet{std::move(in_mpi)},
          .traced = IntervalSet{std::move(traced)},
          .busy = IntervalSet{std::move(busy)},
          .preempted = IntervalSet{std::move(preempted)},
          .in_system = IntervalSet{std::move(in_system)}};
}

void add_states(const HostStates& states, Interval window, HostSummary& host) {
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

IntervalSet around(Interval window, const IntervalSet& set) {
  const std::span<const Interval> parts = set.parts_in(window);
  return IntervalSet{{parts.begin(), parts.end()}};
}

/// Of windows that hold few enough slices for their states to stay in the processor's cache.
std::vector<Time> ends_of_windows(const Rank& rank, Interval run) {
  constexpr std::size_t slices_at_once = 2048;
  std::vector<Time> ends{run.end};
  for (const ThreadId thread : rank.drivers) {
    const std::span<const Slice> slices = slices_in(rank.timelines[thread], run);
    for (std::size_t i = slices_at_once; i < slices.size(); i += slices_at_once)
      ends.push_back(slices[i].time.begin);
  }
  std::ranges::sort(ends);
  return ends;
}

}  // namespace

IntervalSet time_waiting_for_devices(const Rank& rank) {
  std::vector<Interval> times;
  for (const HostWait& wait : rank.host_waits) times.push_back(wait.time);
  return IntervalSet{std::move(times)};
}

HostSummary summarise_host(const TraceIndex& run, const Rank& rank, std::vector<Interval>* busy) {
  const IntervalSet waiting = time_waiting_for_devices(rank);
  const HostThreads threads{rank};
  const IntervalSet in_api = time_in_api(rank, threads);
  const IntervalSet peer_waiting = time_waiting_for_peers(rank);
  HostSummary host;
  for (Time begin = run.window.begin; const Time end : ends_of_windows(rank, run.window)) {
    const Interval window{std::exchange(begin, end), end};
    HostStates states = states_of_slices(run.trace.paths, rank, threads, window);
    states.waiting = around(window, waiting);
    states.in_api = around(window, in_api);
    states.peer_waiting = around(window, peer_waiting);
    add_states(states, window, host);
    if (busy == nullptr) continue;
    std::ranges::copy(states.busy.parts(), std::back_inserter(*busy));
    states.waiting.unite(states.peer_waiting).unite(states.preempted).visit_gaps(window, [&](Interval part) {
      extend(*busy, part);
    });
  }
  return host;
}

}  // namespace hetscope
