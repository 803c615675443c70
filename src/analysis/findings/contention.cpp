#include "analysis/findings/contention.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "analysis/graph/replay.hpp"
#include "analysis/thresholds.hpp"
#include "report/units.hpp"

namespace hetscope {
namespace {

/// A host, and some of its cores.
using CoreSet = std::pair<std::string, std::vector<std::uint32_t>>;

/// Of the threads that may use the same cores, in the steady state.
struct Demand {
  Duration on_cpu{};
  Duration preempted{};
  std::uint64_t threads = 0;         ///< that compete
  std::map<RankId, CoreLoad> ranks;  ///< of those
  HETSCOPE_FIELDS(Demand, on_cpu, preempted, threads, ranks)
};

std::map<CoreSet, Demand> find_demands(const TraceIndex& run, const SteadyState& steady) {
  std::map<CoreSet, Demand> demands;
  for (const Rank& rank : run.ranks) {
    for (const ThreadId id : rank.shard->threads.ids()) {
      const Thread& thread = rank.shard->threads[id];
      if (thread.cores.empty()) continue;
      Demand own;
      for (const Sample& sample : thread.samples) {
        if (sample.state == ThreadState::running &&
            !steady.time.parts_in({sample.time, sample.time + Duration{1}}).empty())
          own.on_cpu += sample.weight;
      }
      for (const Slice& slice : rank.timelines[id]) {
        if (slice.use == CpuUse::preempted) own.preempted += steady.time.overlap(slice.time);
      }
      Demand& all = demands[{rank.shard->host, thread.cores}];
      add_to(all, own);
      if (ratio(own.on_cpu + own.preempted, steady.time.length()) < thresholds::competing_share) continue;
      ++all.threads;
      all.ranks[rank.id] = rank.shard->core_load;
    }
  }
  run.group.sum(demands);
  return demands;
}

/// What happens on the cores that are most in demand. Rates are in cores, on average over the time.
struct Crowd {
  std::size_t cores = 0;
  std::uint64_t threads = 0;
  std::set<RankId> ranks;
  double running = 0;
  double preempted = 0;
  CoreLoad load;
};

Crowd find_crowd(const std::map<CoreSet, Demand>& demands, Duration time) {
  const auto& [worst, most] =
      *std::ranges::max_element(demands, {}, [](const auto& entry) { return entry.second.preempted; });
  Crowd crowd{.cores = worst.second.size()};
  for (const auto& [rank, load] : most.ranks) {
    if (load.time > crowd.load.time) crowd.load = load;
  }
  for (const auto& [set, demand] : demands) {
    const auto shared = std::ranges::count_if(set.second, [&, &cores = worst.second](std::uint32_t core) {
      return std::ranges::binary_search(cores, core);
    });
    if (set.first != worst.first || shared == 0) continue;
    const double share = static_cast<double>(shared) / static_cast<double>(set.second.size());
    crowd.running += share * ratio(demand.on_cpu, time);
    crowd.preempted += share * ratio(demand.preempted, time);
    if (share <= thresholds::majority) continue;
    crowd.threads += demand.threads;
    for (const auto& [rank, load] : demand.ranks) crowd.ranks.insert(rank);
  }
  return crowd;
}

Contention explain(const Crowd& crowd) {
  using enum Contention::Cause;
  const double telling = thresholds::majority * crowd.preempted;
  const std::string cores = format_count(crowd.cores, "core", "cores");
  if (ratio(crowd.load.throttled, crowd.load.time) > thresholds::majority * std::min(crowd.preempted, 1.0)) {
    return {quota,
            fmt::format("A CPU quota of {:g} {} holds the program back. Raise the limit of its container or "
                        "control group, or use no more threads than that.",
                        static_cast<double>(crowd.load.quota) / 1000,
                        crowd.load.quota == 1000 ? "core" : "cores")};
  }
  const double left = static_cast<double>(crowd.cores) - crowd.running;
  const bool has_rival = left - ratio(crowd.load.idle, crowd.load.time) > telling;
  if (crowd.threads > crowd.cores && (!has_rival || crowd.preempted - left > telling)) {
    if (crowd.ranks.size() > crowd.cores) {
      return {ranks, fmt::format("{} ranks share {}. Give each rank a core of its own, or start fewer.",
                                 crowd.ranks.size(), cores)};
    }
    return {
        threads,
        fmt::format("{} threads{} share {}. Start fewer threads, as with OMP_NUM_THREADS, or bind them to "
                    "more cores.",
                    crowd.threads,
                    crowd.ranks.size() > 1 ? fmt::format(" of {} ranks", crowd.ranks.size()) : "", cores)};
  }
  if (has_rival)
    return {
        rival,
        fmt::format("Other processes compete for the program's {}. Stop them, or run it on cores of its own.",
                    cores)};
  return {scheduler,
          "Threads wait for a core while others are idle. Bind each to a core of its own, as with "
          "OMP_PROC_BIND=true."};
}

/// The threads of a CPU device take the host's cores as a matter of course.
bool is_due_to_device(const TraceIndex& run, const SteadyState& steady, const Crowd& crowd) {
  Duration busy{};
  for (const DeviceId id : run.own_devices) {
    for (const Interval part : steady.time.parts())
      busy += run.trace.devices[id].is_cpu ? run.devices[id].busy.overlap(part) : Duration{};
  }
  run.group.sum(busy);
  return ratio(busy, steady.time.length()) > thresholds::majority * crowd.preempted;
}

Duration preempted_on_critical_path(const TraceIndex& run, const Graph& graph) {
  Duration time{};
  graph.trace_back(graph.steady_end(), run.window, [&](const Piece& piece, const Node&) {
    if (piece.is_steady && piece.use == CpuUse::preempted) time += piece.time.length();
  });
  run.group.sum(time);
  return time;
}

struct CostTimes {
  Duration all{};
  Duration critical{};
  Duration critical_or_preempted{};
  HETSCOPE_FIELDS(CostTimes, all, critical, critical_or_preempted)
};

/// Off the critical path, preemption costs nothing yet, but it limits what a change can save. This is what
/// it would cost if the present critical path took no time.
Duration preempted_in_faster_run(const TraceIndex& run, const Graph& graph) {
  std::map<std::pair<PathId, Activity>, CostTimes> times;
  graph.visit_pieces([&](const Piece& piece) {
    if (!piece.is_steady) return;
    CostTimes& own = times[{piece.path, piece.activity}];
    own.all += piece.time.length();
    if (piece.is_critical) own.critical += piece.time.length();
    if (piece.is_critical || piece.use == CpuUse::preempted) own.critical_or_preempted += piece.time.length();
  });
  run.group.sum(times);
  std::array<Change, 2> changes;
  for (const auto& [cost, own] : times) {
    changes[0].cuts.push_back({cost.first, cost.second, ratio(own.critical, own.all)});
    changes[1].cuts.push_back({cost.first, cost.second, ratio(own.critical_or_preempted, own.all)});
  }
  const std::vector<Replayed> faster = replay(graph, run.trace.paths, changes, ReplayScope::steady_state);
  return faster[1].saving - faster[0].saving;
}

/// While one is preempted in a call that needs its peers, they spin in theirs. So as much of such a call's
/// time on a core goes too.
std::vector<Cut> cuts_of_preemption(const TraceIndex& run, const Graph& graph) {
  std::map<PathId, std::pair<Duration, Duration>> times;  // preempted, and not
  graph.visit_pieces([&](const Piece& piece) {
    if (piece.is_steady)
      (piece.activity == Activity::preempted ? times[piece.path].first : times[piece.path].second) +=
          piece.time.length();
  });
  run.group.sum(times);
  std::vector<Cut> cuts;
  for (const auto& [path, time] : times) {
    if (time.first == Duration{}) continue;
    cuts.push_back({path, Activity::preempted});
    const Origin origin = run.trace.paths.frame(path).origin;
    if (is_call(origin) && origin != Origin::device)
      cuts.push_back({path, origin == Origin::mpi ? Activity::communication : Activity::host,
                      std::min(ratio(time.first, time.second), 1.0)});
  }
  return cuts;
}

}  // namespace

std::optional<Contention> discount_contention(const TraceIndex& run, const SteadyState& steady,
                                              Graph& graph) {
  const Duration time = steady.time.length();
  const auto distorts = [&](Duration cost) { return ratio(cost, time) >= thresholds::distorting_preemption; };
  const std::map<CoreSet, Demand> demands = find_demands(run, steady);
  Duration preempted{};
  for (const Demand& demand : demands | std::views::values) preempted += demand.preempted;
  if (!distorts(preempted)) return {};
  if (!distorts(preempted_on_critical_path(run, graph)) && !distorts(preempted_in_faster_run(run, graph)))
    return {};
  const Crowd crowd = find_crowd(demands, time);
  if (is_due_to_device(run, steady, crowd)) return {};

  graph.set_preemption_apart(run);
  graph.baseline.cuts = cuts_of_preemption(run, graph);
  graph.baseline.saving = std::min(saving_of(graph, run.trace.paths, {}, ReplayScope::steady_state), time);
  return explain(crowd);
}

}  // namespace hetscope
