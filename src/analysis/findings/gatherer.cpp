#include <algorithm>
#include <set>

#include "analysis/blame/blame.hpp"
#include "analysis/findings/gatherer.hpp"
#include "analysis/index/named_paths.hpp"
#include "analysis/thresholds.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// Where calls of one path differ, the last of the last rank counts.
Table<PathId, Meaning> find_meanings(const TraceIndex& run) {
  Table<PathId, std::pair<std::uint32_t, Meaning>> last(run.trace.paths.size());
  for (const Rank& rank : run.ranks) {
    for (const Call& call : rank.shard->calls) last[call.path] = {rank.id.index() + 1, call.meaning};
  }
  run.group.keep_largest(last);
  Table<PathId, Meaning> meanings;
  for (const auto& [rank, meaning] : last) meanings.add(rank == 0 ? Meaning::other : meaning);
  return meanings;
}

std::map<PathId, Duration> sum_host_waits(const TraceIndex& run, const SteadyState& steady) {
  std::map<PathId, Duration> times;
  for (const Rank& rank : run.ranks) {
    for (const CallId id : rank.shard->calls.ids()) {
      if (!rank.shard->awaits[id].empty()) times.try_emplace(rank.shard->calls[id].path);
    }
    for (const HostWait& wait : rank.waits)
      times[rank.shard->calls[wait.call].path] += steady.time.overlap(wait.time);
  }
  run.group.sum(times);
  return times;
}

std::set<PathId> find_polls(const TraceIndex& run) {
  std::set<PathId> polls;
  for (const Rank& rank : run.ranks) {
    for (const HostWait& wait : rank.waits) {
      const Call& call = rank.shard->calls[wait.call];
      if (wait.time.begin < call.time.begin ||
          run.trace.paths.frame(call.path).name == frame_names::spin_wait)
        polls.insert(call.path);
      for (const Slice& slice : slices_in(rank.timelines[call.thread], {wait.time.end, call.time.begin})) {
        if (slice.state != ThreadState::running) polls.insert(slice.path);
      }
    }
  }
  run.group.sum(polls);
  return polls;
}

Table<PathId, Cost> sum_visits(const TraceIndex& run, const SteadyState& steady) {
  Table<PathId, Cost> visits(run.trace.paths.size());
  const auto add = [&](PathId path, Interval time, std::uint64_t bytes) {
    if (!steady.time.parts_in(time).empty())
      visits[path] += {.time = time.length(), .count = 1, .bytes = bytes};
  };
  for (const Rank& rank : run.ranks) {
    for (const Task& task : rank.shard->tasks) {
      if (task.is_work()) add(task.path, task.time, task.bytes.value_or(0));
    }
    for (const Thread& thread : rank.shard->threads) {
      for (const Span& span : thread.spans) add(span.path, span.time, 0);
    }
  }
  run.group.sum(visits);
  return visits;
}

Table<PathId, Duration> find_longest_tasks(const TraceIndex& run, const SteadyState& steady) {
  Table<PathId, Duration> longest(run.trace.paths.size());
  for (const TaskRef& task : steady.tasks | std::views::filter([&](TaskRef own) {
                               return !steady.time.parts_in(own->time).empty();
                             }))
    longest[task->path] = std::max(longest[task->path], task->time.length());
  run.group.keep_largest(longest);
  return longest;
}

Duration most_time_without_kernels(const TraceIndex& run, const SteadyState& steady) {
  Duration most{};
  for (const DeviceId device : run.own_devices) {
    const IntervalSet computing = run.devices[device].computing();
    Duration idle{};
    for (const Interval part : steady.time.parts()) idle += part.length() - computing.overlap(part);
    most = std::max(most, idle);
  }
  return run.group.most(most);
}

Table<PathId, bool> find_launchers(const CallTree& paths, const Report& report) {
  Table<PathId, bool> launches(paths.size());
  for (const CostByPath* tasks : {&report.kernel_profile, &report.transfer_profile}) {
    for (const auto& [task, cost] : *tasks) {
      for (PathId path = task; path != CallTree::root && !launches[path]; path = paths.parent(path))
        launches[path] = true;
    }
  }
  return launches;
}

std::map<PathId, Cost> sum_migrations(const TraceIndex& run, const SteadyState& steady) {
  std::map<PathId, Cost> costs;
  for (const DeviceLoad& device : run.devices) {
    const Task* kernel = nullptr;
    Time reach = Time::min();
    for (const TaskRef& task : device.tasks) {
      if (task->computes()) kernel = task.operator->();
      if (!task->is_migration() || steady.time.parts_in(task->time).empty()) continue;
      const bool is_inside = kernel != nullptr && kernel->time.contains(task->time.begin);
      const Interval time = task->time.clip({reach, is_inside ? kernel->time.end : Time::max()});
      reach = std::max(reach, time.end);
      costs[is_inside ? kernel->path : CallTree::root] +=
          {.time = time.length(), .count = 1, .bytes = task->bytes.value_or(0)};
    }
  }
  run.group.sum(costs);
  return costs;
}

std::size_t count_cores(const TraceIndex& run) {
  std::set<std::pair<std::string, std::uint32_t>> cores;
  for (const Shard& shard : run.trace.shards) {
    std::set<std::uint32_t> own;
    for (const Thread& thread : shard.threads) own.insert(thread.cores.begin(), thread.cores.end());
    for (const std::uint32_t core : own) cores.emplace(shard.host, core);
  }
  run.group.sum(cores);
  return cores.size();
}

double count_workers(const TraceIndex& run, const SteadyState& steady) {
  constexpr std::array names{frame_names::loader_worker, frame_names::pool_worker};
  const CallTree& paths = run.trace.paths;
  Table<PathId, bool> is_worker;
  for (const PathId path : paths.ids()) is_worker.add(std::ranges::count(names, paths.frame(path).name) > 0);
  is_worker = with_callees(paths, std::move(is_worker));
  Duration lives{};
  for (const Shard& shard : run.trace.shards) {
    for (const Thread& thread : shard.threads) {
      if (std::ranges::any_of(thread.samples, [&](const Sample& sample) { return is_worker[sample.path]; }))
        lives += steady.time.overlap(thread.life);
    }
  }
  run.group.sum(lives);
  return ratio(lives, steady.time.length());
}

}  // namespace

Gatherer::Gatherer(const TraceIndex& run, const Graph& graph, const SteadyState& steady, const Report& report)
    : run_(run),
      graph_(graph),
      evidence_{{run, report.hardware.profile()}, steady, report, run.directory.lacks_ranks} {
  evidence_.meanings = find_meanings(run);
  evidence_.host_waits = sum_host_waits(run, steady);
  evidence_.polls = find_polls(run);
  evidence_.reorders_tasks = run.group.any(
      std::ranges::any_of(run.ranks, [](const Rank& rank) { return !rank.polling.in_turn.empty(); }));
  evidence_.visits = sum_visits(run, steady);
  evidence_.without_kernels = most_time_without_kernels(run, steady);
  evidence_.longest = find_longest_tasks(run, steady);
  evidence_.launches_tasks = find_launchers(run.trace.paths, report);
  evidence_.migrating = sum_migrations(run, steady);
  evidence_.workers = count_workers(run, steady);
  evidence_.cores = count_cores(run);
  for (const Shard& shard : run.trace.shards)
    evidence_.vector_bits = std::max(evidence_.vector_bits, shard.vector_bits);
  evidence_.vector_bits = run.group.most(evidence_.vector_bits);
  sum_pieces();
}

void Gatherer::sum_pieces() {
  const std::size_t paths = evidence_.paths.size();
  evidence_.all = evidence_.critical = evidence_.blocked = evidence_.stalled = evidence_.fixed =
      ByCost<Duration>{paths};
  evidence_.in_system = evidence_.repeated_faults = evidence_.holding_gil = Table<PathId, Duration>(paths);
  Table<PathId, bool> is_standby(paths);  // as in a pool's thread that never gets work
  for (const auto& [path, cost] : evidence_.report.host_profile)
    is_standby[path] = 2 * cost.standby > cost.time;
  ByCost<std::size_t> rows_until_last{paths};  // a rank's pieces come together
  graph_.visit_pieces([&](const Piece& piece) {
    if (!piece.is_steady || (is_standby[piece.path] && piece.is_blocked && !piece.is_critical)) return;
    const Duration time = piece.time.length();
    if (piece.is_borrowed) {
      // What is borrowed for other waits than the GIL's comes with its samples.
      if (!piece.is_sampled) evidence_.holding_gil[piece.path] += time;
      return;
    }
    evidence_.all(piece.path, piece.activity) += time;
    evidence_.fixed(piece.path, piece.activity) += std::min(time, thresholds::longest_fixed_cost);
    if (piece.is_blocked) evidence_.blocked(piece.path, piece.activity) += time;
    if (piece.use == CpuUse::system) evidence_.in_system[piece.path] += time;
    if (piece.use == CpuUse::repeated_faults) evidence_.repeated_faults[piece.path] += time;
    for (const Stall& stall : evidence_.report.phases.stalls)
      evidence_.stalled(piece.path, piece.activity) += stall.time.clip(piece.time).length();
    if (piece.rank == Node::no_rank) return;
    std::size_t& rows = rows_until_last(piece.path, piece.activity);
    if (rows == 0 || by_rank_[rows - 1].rank != piece.rank) {
      by_rank_.push_back({piece.rank, piece.path, piece.activity});
      rows = by_rank_.size();
    }
    by_rank_[rows - 1].time += time;
  });
  graph_.trace_back(graph_.steady_end(), run_.window, [&](const Piece& piece, const Node&) {
    if (piece.is_steady) evidence_.critical(piece.path, piece.activity) += piece.time.length();
  });
  run_.group.sum(evidence_.all, evidence_.critical, evidence_.blocked, evidence_.stalled, evidence_.fixed,
                 evidence_.in_system, evidence_.repeated_faults, evidence_.holding_gil);
}

RankId Gatherer::rank_with_most(Table<RankId, Duration>& times) const {
  run_.group.sum(times);
  return RankId{static_cast<std::size_t>(std::ranges::max_element(times) - times.begin())};
}

CostByPath Gatherer::excess_of(RankId rank) const {
  const auto others = static_cast<Duration::rep>(run_.directory.size()) - 1;
  if (others < 1) return {};
  Table<PathId, Duration> own(evidence_.paths.size());
  for (const RankCost& cost : by_rank_) {
    if (cost.activity == Activity::host && run_.ranks[cost.rank].id == rank) own[cost.path] += cost.time;
  }
  run_.group.sum(own);
  CostByPath excess;
  for (const PathId path : evidence_.paths.ids()) {
    const Duration mean = (evidence_.all(path, Activity::host) - own[path]) / others;
    if (own[path] > thresholds::imbalance_factor * mean) excess.book(path, {.time = own[path] - mean});
  }
  return excess;
}

bool Gatherer::stays_on_device(PathId path) const {
  const auto has_such_task = [&](const Shard& shard) {
    const auto task = std::ranges::find(shard.tasks, path, &Task::path);
    return task != shard.tasks.end() &&
           (task->kind == TaskKind::memset || task->direction == Direction::on_device);
  };
  return evidence_.all(path, Activity::transfer) > Duration{} &&
         run_.group.any(std::ranges::any_of(run_.trace.shards, has_such_task));
}

rules::Facts Gatherer::facts_of(const rules::Candidate& candidate) const {
  rules::Facts facts{
      .evidence = evidence_, .candidate = candidate, .stays_on_device = stays_on_device(candidate.path)};
  ByCost<std::uint8_t> is_cut{evidence_.paths.size()};
  for (const auto& [path, activity, share] : candidate.change.cuts) {
    is_cut(path, activity) = 1;
    facts.total += evidence_.all(path, activity);
    facts.blocked += evidence_.blocked(path, activity);
    facts.stalled += evidence_.stalled(path, activity);
  }
  Table<RankId, Duration> times(run_.directory.size());
  for (const RankCost& cost : by_rank_) {
    if (is_cut(cost.path, cost.activity) != 0) times[run_.ranks[cost.rank].id] += cost.time;
  }
  const RankId busiest = rank_with_most(times);
  facts.busiest = {run_.directory[busiest].number, times[busiest]};
  if (!candidate.balanced) return facts;

  Table<RankId, Duration> caused(run_.directory.size());
  facts.blame = blame_peer_waits(run_, graph_, [&](const PeerWait& wait) {
    if (!candidate.evens_out(wait) || !evidence_.is_steady(wait.time)) return false;
    caused[run_.sync_points.last_arrival(wait.sync_point).rank] += wait.time.length();
    return true;
  });
  const RankId late = rank_with_most(caused);
  facts.latest = {run_.directory[late].number, caused[late]};
  facts.excess = excess_of(late);
  return facts;
}

}  // namespace hetscope
