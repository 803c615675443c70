#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cycles.hpp"
#include "report/assumptions.hpp"
#include "report/collectives.hpp"
#include "report/details.hpp"
#include "report/launches.hpp"
#include "report/operators.hpp"
#include "report/rooflines.hpp"
#include "report/site.hpp"
#include "trace/trace.hpp"

namespace hetscope {

struct Totals {
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t memsets = 0;
  std::uint64_t bytes_copied = 0;
  std::uint64_t messages = 0;
  std::uint64_t unfinished_queries = 0;  ///< of a device
  Duration kernel_time{};
  Duration copy_time{};
  Duration communication_time{};  ///< part of kernel_time
  Duration communication_wait{};  ///< the part of that spent waiting for peers
  Migrations migrations;

  HETSCOPE_FIELDS(Totals, kernels, copies, memsets, bytes_copied, messages, unfinished_queries, kernel_time,
                  copy_time, communication_time, communication_wait, migrations)
};

struct DeviceSummary {
  std::string name;
  std::vector<std::int64_t> ranks;
  Duration busy{};
  Duration compute_busy{};
  Duration communication_busy{};  ///< while only communication kernels ran; part of compute_busy

  HETSCOPE_FIELDS(DeviceSummary, name, ranks, busy, compute_busy, communication_busy)
};

/// The window, once per rank, by what the threads that drive devices did. An earlier field wins an instant.
struct HostSummary {
  Duration waiting{};  ///< for a device
  Duration in_api{};
  Duration working{};
  Duration in_mpi{};        ///< and not waiting
  Duration peer_waiting{};  ///< for another rank or thread
  Duration blocked{};
  Duration untraced{};

  /// Parts of the fields above.
  struct Parts {
    bool has_system_time = false;
    bool has_preemption = false;
    Duration system{};
    Duration preempted{};
    Duration system_working{};
    Duration preempted_working{};
    Duration preempted_in_api{};
    Duration preempted_in_mpi{};

    HETSCOPE_FIELDS(Parts, has_system_time, has_preemption, system, preempted, system_working,
                    preempted_working, preempted_in_api, preempted_in_mpi)
  };
  Parts parts;

  /// For a bar: with system time and preemption taken out of the fields that are no waits, and only so much
  /// of those two.
  [[nodiscard]] HostSummary with_parts_apart() const;

  HETSCOPE_FIELDS(HostSummary, waiting, in_api, working, in_mpi, peer_waiting, blocked, untraced, parts)
};

/// Why threads waited for a core, where that distorts the run.
struct Contention {
  enum class Cause : std::uint8_t { ranks, threads, quota, rival, scheduler };
  static constexpr auto keys =
      std::to_array<std::string_view>({"ranks", "threads", "quota", "rival", "scheduler"});

  Cause cause = Cause::rival;
  std::string advice;
};

/// What a report says of one of the rules in analysis/rules.
struct RuleInfo {
  std::string_view key;
  std::string_view glossary;      ///< a sentence on what an instance of its pattern is
  std::string_view label;         ///< plain words that the text puts before a finding's name, if any
  bool is_shown_by_bars = false;  ///< so the short text does not list the pattern again
  bool has_exposed_time = false;  ///< the time of its instances that no kernel overlaps
};

struct Pattern {
  const RuleInfo* rule = nullptr;
  bool is_measured = true;  ///< false where the input holds none of the events that it needs
  Instances instances;
  std::optional<Duration> saving;  ///< in the steady state, were it gone; none if replay cannot tell
};

enum class CostClass : std::uint8_t { host, kernels, transfers, communication };

/// In the order of CostClass.
inline constexpr auto cost_classes =
    std::to_array<std::string_view>({"host", "kernels", "transfers", "communication"});

inline std::string_view key_of(CostClass cost) {
  return cost_classes.at(static_cast<std::size_t>(cost));
}

/// What the steady state was found by.
enum class Basis : std::uint8_t { region, steps, repetitions, tasks, window, script };

inline std::string_view key_of(Basis basis) {
  return std::to_array({"region", "steps", "repetitions", "tasks", "window", "script"})
      .at(static_cast<std::size_t>(basis));
}

/// The savings of the classes under an assumption.
struct OtherSavings {
  Assumption assumption;
  PathId path;  ///< of the call that is in doubt
  std::array<Duration, cost_classes.size()> savings{};
  std::vector<CostClass> differing;  ///< notably, from the usual savings
};

struct Verdict {
  CostClass bound = CostClass::host;
  Basis basis = Basis::window;
  Duration steady{};
  Duration preemption{};  ///< what free cores would save, where that distorts the run; all savings are on top
  Duration negligible{};  ///< a saving up to this is not worth a finding
  std::array<Duration, cost_classes.size()> savings{};
  Duration profiler_overhead{};  ///< an estimate of what another tool's profiler added to `steady`
  CostClass bound_without_profiler = CostClass::host;
  Duration first_uses{};    ///< the part of `steady` that the run would be shorter without them
  Duration host_spare{};    ///< a rank's mean wait for its devices
  Duration device_spare{};  ///< a device's mean idle time
  std::vector<OtherSavings> alternatives;

  /// What savings are shares of.
  [[nodiscard]] Duration undisturbed() const { return steady - preemption; }
  /// Null if the run leaves no room for it.
  [[nodiscard]] const OtherSavings* under(Assumption assumption) const {
    const auto own = std::ranges::find(alternatives, assumption, &OtherSavings::assumption);
    return own == alternatives.end() ? nullptr : &*own;
  }
};

struct Stall {
  std::size_t step = 0;  ///< counted from 1
  Interval time;
  Duration excess{};  ///< over the median step
  PathId cause;       ///< none if no single function is
};

/// A step or repetition, from the end of the one before until it and its tasks have ended.
struct TimedStep {
  Interval time;
  bool is_warm_up = false;
};

/// The first step that ends after the time, counted from 1; none if that lies before or after all.
std::optional<std::size_t> step_at(std::span<const TimedStep> steps, Time time);

/// A step's part of the critical path.
struct StepSplit {
  std::array<Duration, cost_classes.size()> classes{};
  Duration delays{};  ///< before tasks
  CostClass bound = CostClass::host;
};

/// One of the unlike phases of a run that has no main loop.
struct Stage {
  Duration time{};
  std::uint64_t launches = 0;
  PathId kernel;  ///< the one that takes longest
};

struct Phases {
  CostByPath startup;       ///< the critical path before the steady state
  Duration earlier_work{};  ///< its part until the work was done that was queued before the trace began
  CostByPath warm_up;       ///< the critical path of the leading steps, which `startup` leaves out
  CostByPath shutdown;
  std::vector<TimedStep> all_steps;
  std::vector<StepSplit> splits;  ///< for each of those
  std::size_t steps = 0;          ///< without the warm-up, and a last step that the profiler cut off
  Duration median_step{};
  std::optional<double>
      variation;  ///< the steps' deviation from their median, as a share of it, without stalls
  std::vector<Stall> stalls;
  std::vector<Stage> stages;

  [[nodiscard]] bool is_stall(std::size_t index) const {
    return std::ranges::count(stalls, index + 1, &Stall::step) > 0;
  }
};

/// The entries for time that no code is to blame for, in the order of NamedPaths.
inline constexpr auto unblamed_entries = std::to_array<std::string_view>(
    {"[launch latency]", "[dependency]", "[profiler]", "[unexplained]", "[absent rank]", "[earlier work]"});

/// With the traits of the inner loops that have most of its time.
struct HotLoop : Loop {
  PathId path;  ///< ends at the function that has its lines
};

/// One thing that a person could change.
struct Finding {
  /// One of several lines that have the same cause.
  struct Place {
    PathId path;
    std::optional<Duration> saving;  ///< of a change there alone; none if it was too small to get a replay
  };

  const RuleInfo* rule = nullptr;
  PathId path;               ///< where it costs the most
  std::string family;        ///< if not empty, the name of the group that the path's kernel belongs to
  bool is_own_code = false;  ///< without the function's callees
  bool is_hot_spot = false;
  bool is_one_off = false;  ///< it lies in stalled steps, or is a first use
  Duration saving{};
  std::string advice;
  CostClass next_bound{};     ///< the class that takes most of the critical path once it is gone
  PathId next_cause;          ///< none if no function or kernel stands out in it
  std::vector<PathId> paths;  ///< all whose costs it would cut
  std::optional<HotLoop> loop;
  std::vector<Place> places;  ///< if it has several, the largest saving first; `saving` is then that of all
  std::vector<std::pair<double, Duration>> curve;  ///< savings by the speedup of those costs, if asked for
};

/// A function, call or task over all its callers; or a paradigm.
struct Rating {
  std::string name;
  std::string file;
  std::string_view paradigm;
  Duration time{};
  Duration on_path{};
  Duration blame{};
  Duration blame_on_path{};
};

struct MeterSummary {
  std::string name;
  Microjoules energy = 0;
  Duration time{};  ///< that its readings cover

  HETSCOPE_FIELDS(MeterSummary, name, energy, time)
};

/// Of all processors, or of all GPUs.
struct Energy {
  std::optional<Microjoules> total;
  Microjoules idle = 0;  ///< the part that no call path has
  std::string fault;     ///< why there is no total
  std::vector<MeterSummary> meters;
};

struct RankMemory : MemoryPeak {
  std::int64_t rank = 0;

  /// What the trace does not show being allocated.
  [[nodiscard]] std::uint64_t earlier_bytes() const {
    std::uint64_t rest = bytes;
    for (const auto& [path, own] : holders) rest -= std::min(own, rest);
    return rest;
  }
};

/// Too many ranks to list, by the shares of their time that go to each use.
struct RankSummary {
  struct Spread {
    double least = 0;
    double median = 0;
    double most = 0;
    std::int64_t least_rank = 0;
    std::int64_t most_rank = 0;
  };
  struct Group {
    std::vector<std::int64_t> ranks;  ///< ascending
    ByUse<double> shares{};           ///< their means
    bool are_outliers = false;        ///< at most one in 50, or a single rank
  };

  ByUse<Spread> spreads{};
  std::vector<Group> groups;  ///< of ranks that behave alike; the largest first
};

/// Everything that hetscope has to say about one run; see docs/concepts/blame.md.
struct Report {
  CallTree paths;
  Health health;
  std::vector<std::string> command;
  std::map<std::string, std::string> parameters;
  std::string event;  ///< the counter that was sampled, if any

  std::size_t ranks = 0;
  Time begin;  ///< of the window
  Duration window{};
  Duration own_cost{};       ///< the CPU time that the measurement took; zero if unknown
  Duration sample_period{};  ///< the longest of any thread; zero if none was sampled
  Totals totals;
  HostSummary host;
  std::optional<Contention> contention;
  std::vector<DeviceSummary> devices;

  CostByPath host_profile;  ///< exclusive time of host paths
  CostByPath kernel_profile;
  CostByPath transfer_profile;  ///< copies and memsets
  CostByPath host_wait;         ///< by the task to blame
  CostByPath device_idle;       ///< by the host code to blame
  CostByPath peer_wait;         ///< by the code to blame, on whichever rank, thread or device
  CostByPath critical_path;
  std::map<PathId, Details> details;
  std::vector<std::uint64_t PathMetrics::*> measured;  ///< the metrics of `details` that the run has
  Energy cpu_energy;
  Energy gpu_energy;
  std::vector<Pattern> patterns;
  std::vector<Rating> regions;  ///< the most blame on the critical path first
  std::vector<Rating> paradigms;
  Hardware hardware;
  std::vector<KernelRoofline> rooflines;  ///< the largest saving first
  std::vector<DevicePeaks> peaks;
  // The first of each of these has the most time or bytes.
  std::vector<OperatorSummary> operators;
  std::vector<LaunchSummary> launches;
  std::vector<CollectiveSummary> collectives;
  std::vector<RankMemory> memory;
  std::map<PathId, KernelRoof> kernel_roofs;
  std::vector<ModuleSummary> modules;  ///< each before those in it
  bool has_backward_pass = false;      ///< that is credited to modules
  RunCycles cycles;
  std::optional<RankSummary> rank_summary;

  Verdict verdict;
  Phases phases;
  std::vector<Finding> findings;   ///< the largest saving first
  std::vector<std::string> hints;  ///< how to record better

  /// One standard error of a cost's time, taking its samples as a Poisson count.
  [[nodiscard]] Duration sampling_error(const Cost& cost) const;
};

}  // namespace hetscope
