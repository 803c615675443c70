#include "analysis/efficiency/cycles.hpp"

#include "analysis/efficiency/thread_activities.hpp"
#include "analysis/index/lanes.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"

namespace hetscope {
namespace {

using cycles::State;
using cycles::ThreadActivity;

/// The largest team; or if that leaves work out, as many as work at once.
std::uint64_t count_processors(const Rank& rank, const std::vector<ThreadActivity>& activities,
                               Interval window, const IntervalSet& scope) {
  std::vector<Duration> work{{}};  // of the first working thread, of the second, and so on
  Duration all{};
  visit_side_by_side(activities, window, [&](Interval part, std::span<const ThreadActivity*> open) {
    const auto working =
        static_cast<std::size_t>(std::ranges::count(open, State::works, &ThreadActivity::state));
    const Duration time = scope.overlap(part);
    work.resize(std::max(work.size(), working));
    for (Duration& own : std::span{work}.first(working)) own += time;
    all += time * static_cast<Duration::rep>(working);
  });
  const double negligible_work =
      rank.shard->tasks.empty() ? thresholds::work_of_starter : thresholds::work_of_helpers;
  for (Duration left_out = work.back(); work.size() > 1 && ratio(left_out, all) < negligible_work;
       left_out += work.back())
    work.pop_back();
  std::size_t count = work.size();
  for (const Barrier& team : rank.shard->barriers) {
    if (team.size() > count && scope.overlap(rank.shard->calls[team.front()].time) > Duration{})
      count = team.size();
  }
  return count;
}

/// Gives each of a process's processors one use for each instant.
class Accountant {
 public:
  Accountant(const TraceIndex& run, const Rank& rank, const cycles::SharedWork& shared,
             ProcessCycles& process, ByUse<CostByPath>* paths)
      : run_(run), rank_(rank), shared_(shared), process_(process), paths_(paths) {
    for (const ThreadId id : rank.shard->threads.ids()) {
      if (rank.leads(id)) life_ = life_.hull(rank.shard->threads[id].life);
    }
    for (const Task& task : rank.shard->tasks) tasks_ = tasks_.hull(task.time);
  }

  void account(Time now, Duration time, std::span<const ThreadActivity*> open) {
    std::ranges::sort(open, {},
                      [](const ThreadActivity* activity) { return std::pair{activity->state, activity}; });
    auto left = static_cast<Duration::rep>(process_.processors);
    if (open.empty()) return book_absence(now, time * left);
    const ThreadActivity& first = *open.front();
    for (const ThreadActivity* activity : open) {
      const bool is_seated =
          activity == &first || activity->occupies() || activity->state == State::locked_out;
      if (left == 0 || !is_seated) continue;
      book(activity->use, activity->path, time, is_for_ranks(*activity));
      if (activity->state == State::calls_device) process_.in_device_api += time;
      --left;
    }
    if (left > 0) book(use_of_others(first, now), first.path, time * left, is_for_ranks(first));
  }

 private:
  static bool is_for_ranks(const ThreadActivity& activity) {
    return activity.state == State::communicates || activity.state == State::sets_mpi_up ||
           activity.state == State::awaits_rank;
  }

  /// Of the processors that have no thread while another has this one.
  [[nodiscard]] Use use_of_others(const ThreadActivity& activity, Time now) const {
    switch (activity.state) {
      case State::works: return shared_.between_threads(rank_.index, activity.path, now);
      case State::communicates: return Use::messages;
      case State::sets_mpi_up:
      case State::calls_threads:
      case State::awaits_rank: return activity.use;
      default: return Use::serial;
    }
  }

  /// Its tasks outlast the process's threads; or it has ended, has not begun, or one thread is waking
  /// another.
  void book_absence(Time now, Duration time) {
    if (!life_.contains(now) && now < tasks_.end && (now >= life_.end || run_.directory.size() == 1))
      return book(Use::offloaded, run_.named.unexplained, time, false);
    book(now >= life_.end ? Use::imbalance : Use::control, run_.named.unexplained, time,
         run_.directory.size() > 1 && !life_.contains(now));
  }

  void book(Use use, PathId path, Duration time, bool for_ranks) {
    process_.times(use) += time;
    if (for_ranks) process_.for_ranks += time;
    if (paths_ != nullptr) (*paths_)(use).book(without_system(run_.trace.paths, path), {.time = time});
  }

  const TraceIndex& run_;
  const Rank& rank_;
  const cycles::SharedWork& shared_;
  ProcessCycles& process_;
  ByUse<CostByPath>* paths_;
  Interval life_ = never;
  Interval tasks_ = never;
};

void add_arrivals(const TraceIndex& run, const Rank& rank, const IntervalSet& scope, ProcessCycles& process) {
  std::unordered_map<CallId, std::uint64_t> received;
  for (const MessageEnd& end : rank.shard->messages) {
    if (!end.is_send && end.completed) received[end.completed] += end.bytes;
  }
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.kind != WaitKind::late_sender) continue;
    const Duration time = scope.overlap(cycles::flight_after(wait, run.sync_points));
    if (time == Duration{}) continue;
    const bool is_near =
        run.directory[run.sync_points.last_arrival(wait.sync_point).rank].host == rank.shard->host;
    Arrivals& way = is_near ? process.near : process.far;
    way = {way.count + 1, way.bytes + received[run.sync_points.waiters(wait.sync_point).front().call],
           way.time + time};
  }
}

/// Their time and their number, by the rank that is late.
Table<RankId, std::pair<Duration, std::uint64_t>> caused_waits(const TraceIndex& run,
                                                               const IntervalSet& scope) {
  Table<RankId, std::pair<Duration, std::uint64_t>> caused(run.directory.size());
  for (const Rank& rank : run.ranks) {
    for (const PeerWait& wait : rank.peer_waits) {
      if (wait.kind <= WaitKind::late_receiver && scope.overlap(wait.time) > Duration{})
        add_to(caused[run.sync_points.last_arrival(wait.sync_point).rank], {scope.overlap(wait.time), 1});
    }
  }
  run.group.sum(caused);
  return caused;
}

DeviceCycles count_device(const Device& device, const DeviceLoad& load, const IntervalSet& scope) {
  const IntervalSet computing = load.computing();
  DeviceCycles cycles{device.name, device.is_cpu};
  for (const Interval part : scope.parts()) {
    cycles.kernels += computing.overlap(part);
    cycles.busy += load.busy.overlap(part);
  }
  return cycles;
}

}  // namespace

RunCycles count_cycles(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                       ByUse<CostByPath>* paths) {
  const IntervalSet scope = steady.basis == Basis::region ? steady.time : IntervalSet{{run.window}};
  const cycles::SharedWork shared{run};
  const cycles::ThreadActivities activities{run, graph, shared, scope};
  const auto caused = caused_waits(run, scope);
  std::map<RankId, ProcessCycles> processes;
  for (const Rank& rank : run.ranks) {
    ProcessCycles& process = processes[rank.id] = {rank.number};
    std::tie(process.caused, process.caused_waits) = caused[rank.id];
    // Paths take much memory, and a lone processor's uses do not depend on them.
    std::vector<ThreadActivity> all = activities.of(rank, paths != nullptr);
    process.processors = count_processors(rank, all, run.window, scope);
    if (paths == nullptr && process.processors > 1) all = activities.of(rank, true);
    add_arrivals(run, rank, scope, process);
    Accountant accountant{run, rank, shared, process, paths};
    visit_side_by_side(all, run.window, [&](Interval part, std::span<const ThreadActivity*> open) {
      if (const Duration time = scope.overlap(part); time > Duration{})
        accountant.account(part.begin, time, open);
    });
  }
  std::map<DeviceId, DeviceCycles> devices;
  for (const DeviceId id : run.own_devices) {
    if (!run.devices[id].tasks.empty())
      devices[id] = count_device(run.trace.devices[id], run.devices[id], scope);
  }
  run.group.unite(processes);
  run.group.unite(devices);
  RunCycles result{scope.overlap(run.window)};
  std::ranges::copy(processes | std::views::values, std::back_inserter(result.processes));
  std::ranges::copy(devices | std::views::values, std::back_inserter(result.devices));
  return result;
}

}  // namespace hetscope
