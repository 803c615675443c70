#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "analysis/graph/change.hpp"
#include "report/report.hpp"

namespace hetscope::rules {

/// What a rule sees of a run: this member's ranks and devices, and no way to talk to other members.
struct RuleInput {
  RuleInput(const TraceIndex& run, const machine::Profile* profile)
      : trace(run.trace),
        paths(run.trace.paths),
        ranks(run.ranks),
        devices(run.devices),
        own_devices(run.own_devices),
        window(run.window),
        named(run.named),
        machine(profile) {}

  const Trace& trace;
  const CallTree& paths;
  const std::vector<Rank>& ranks;
  const Table<DeviceId, DeviceLoad>& devices;
  const std::vector<DeviceId>& own_devices;
  Interval window;
  NamedPaths named;
  const machine::Profile* machine;  ///< null if it is unknown
};

/// What findings are made from. Its tables hold the steady state's time on all ranks.
struct Evidence : RuleInput {
  [[nodiscard]] bool is_negligible(Duration time) const { return time <= report.verdict.negligible; }
  [[nodiscard]] bool is_steady(Interval time) const { return steady.time.overlap(time) > Duration{}; }
  [[nodiscard]] const Pattern& pattern(const RuleInfo& rule) const {
    return *std::ranges::find(report.patterns, &rule, &Pattern::rule);
  }

  const SteadyState& steady;
  const Report& report;  ///< its findings come last
  bool lacks_ranks;
  ByCost<Duration> all;
  ByCost<Duration> critical;
  ByCost<Duration> blocked;
  ByCost<Duration> stalled;
  ByCost<Duration> fixed;  ///< `all`, without what any one piece takes beyond the longest fixed cost
  Table<PathId, Duration> in_system;        ///< of its host work
  Table<PathId, Duration> repeated_faults;  ///< of its page faults
  Table<PathId, Duration> holding_gil;      ///< the waits of other threads for that
  double workers = 0;                       ///< of data loaders and pools, on average over the time
  std::size_t cores = 0;                    ///< that the ranks may use; zero if unknown
  std::uint32_t vector_bits = 0;            ///< of their widest registers
  Table<PathId, Cost> visits;               ///< the spans and tasks, with their whole times and their bytes
  Table<PathId, Duration> longest;          ///< of those tasks
  Duration without_kernels{};               ///< the most time in which one device runs none
  Table<PathId, bool> launches_tasks;       ///< itself or in its callees
  /// By kernel, how long pages migrated while it ran; at the root, while none did.
  std::map<PathId, Cost> migrating;
  Table<PathId, Meaning> meanings;        ///< `other` where the path is no call
  std::map<PathId, Duration> host_waits;  ///< by each call that awaits a task
  std::set<PathId> polls;                 ///< the last calls and sleeps of loops that poll for a task
  bool reorders_tasks = false;  ///< a replay does, so a task off the critical path may save time too
};

}  // namespace hetscope::rules
