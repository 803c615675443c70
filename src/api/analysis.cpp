#include "api/analysis.hpp"
#include "analysis/blame/blame_timeline.hpp"
#include "analysis/blame/critical_path.hpp"
#include "analysis/efficiency/condense.hpp"
#include "analysis/efficiency/cycles.hpp"
#include "analysis/efficiency/occupancy.hpp"
#include "analysis/efficiency/operators.hpp"
#include "analysis/efficiency/rank_summary.hpp"
#include "analysis/efficiency/rooflines.hpp"
#include "analysis/efficiency/step_profile.hpp"
#include "analysis/findings/alternatives.hpp"
#include "analysis/findings/contention.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/findings/patterns.hpp"
#include "analysis/findings/phases.hpp"
#include "analysis/findings/unprofiled.hpp"
#include "analysis/findings/verdict.hpp"
#include "analysis/findings/whatif.hpp"
#include "analysis/profile/collectives.hpp"
#include "analysis/profile/energy.hpp"
#include "analysis/profile/memory.hpp"
#include "analysis/profile/modules.hpp"
#include "analysis/profile/profile.hpp"
#include "analysis/sync/clock_repair.hpp"
#include "machine/database.hpp"

namespace hetscope {

/// The pipeline. A step first takes those that it needs, and does nothing the second time.
class Analysis::Steps {
 public:
  Steps(Trace source, AnalysisOptions options, const AnalysisGroup& group)
      : trace(std::move(source)),
        options_(std::move(options)),
        group_(group),
        directory_(trace, group),
        sync_points_(repair_clocks(trace, directory_)) {}

  const TraceIndex& index() {
    return index_ ? *index_ : index_.emplace(trace, directory_, std::move(sync_points_));
  }

  const SteadyState& steady() {
    return steady_ ? *steady_ : steady_.emplace(find_steady_state(index(), options_.region));
  }

  const Graph& graph() {
    if (!graph_)
      report_.contention =
          discount_contention(index(), steady(), graph_.emplace(index(), steady(), trace.health));
    return *graph_;
  }

  const BlameTimeline& timeline(IntervalSet scope) {
    if (timeline_ && std::ranges::equal(timeline_->scope.parts(), scope.parts())) return *timeline_;
    return timeline_.emplace(index(), graph(), std::move(scope));
  }

  const RunProfile& run_profile() {
    if (profile_) return *profile_;
    add_profiles();
    add_blame();
    ByUse<CostByPath> cycles;
    report_.cycles = count_cycles(index(), graph(), steady(), &cycles);
    has_cycles_ = true;
    return profile_.emplace(condense(index(), graph(), steady(), report_, cycles, options_.region));
  }

  Report& report() {
    if (has_report_) return report_;
    steady();
    find_hardware();
    // Side by side, each job writes parts of the report that the others do not read.
    group_.in_parallel({[&] { graph(); },
                        [&] {
                          add_profiles();
                          report_.patterns =
                              find_patterns(index(), report_.hardware.profile(), report_.health);
                        }});
    const std::vector<Alternative> alternatives = find_alternatives(index(), steady());
    const Change unprofiled = without_profiler(index(), graph(), steady());
    group_.in_parallel(
        {[&] {
           add_blame();
           rate_regions(index(), graph(), report_);
         },
         [&] { report_.verdict = find_verdict(index(), graph(), steady(), unprofiled, alternatives); },
         [&] { report_.phases = find_phases(index(), graph(), steady()); }, [&] { add_cycles(); },
         [&] { add_tables(); }});
    report_.rooflines = find_rooflines(index(), graph(), steady(), report_.hardware);
    price_findings(index(), graph(), steady(), unprofiled, alternatives, options_.with_curves, report_);
    describe_run();
    has_report_ = true;
    return report_;
  }

  Trace trace;

 private:
  void find_hardware() {
    std::optional<machine::Profile>& profile = (report_.hardware = options_.hardware).machine;
    if (!profile && group_.is_first()) profile = machine::find_stored(trace.machine, options_.warn);
    group_.broadcast(AnalysisGroup::first, profile);
  }

  void add_profiles() {
    if (std::exchange(has_profiles_, true)) return;
    hetscope::profile(index(), report_);
    attribute_energy(index(), report_);
  }

  void add_blame() {
    if (std::exchange(has_blame_, true)) return;
    report_.host_wait = blame_host_waits(index(), graph());
    report_.device_idle = blame_idle_devices(index(), graph());
    report_.peer_wait = blame_peer_waits(index(), graph(), &PeerWait::is_loss);
  }

  void add_cycles() {
    if (!std::exchange(has_cycles_, true)) report_.cycles = count_cycles(index(), graph(), steady());
    report_.rank_summary = summarise_ranks(report_.cycles);
  }

  void add_tables() {
    summarise_operators(index(), steady(), report_);
    summarise_modules(index(), report_);
    report_.launches = summarise_launches(index(), report_.hardware);
    report_.collectives = summarise_collectives(index());
    report_.memory = gather_memory(index());
  }

  void describe_run() {
    report_.begin = index().window.begin;
    report_.health += trace.health;
    group_.sum(report_.health);
    report_.paths = trace.paths;
    report_.event = trace.event;
    report_.command = trace.command;
    report_.parameters = trace.parameters;
  }

  AnalysisOptions options_;
  AnalysisGroup group_;
  RankDirectory directory_;
  SyncPoints sync_points_;  // until the index takes them
  std::optional<TraceIndex> index_;
  std::optional<SteadyState> steady_;
  std::optional<Graph> graph_;
  std::optional<BlameTimeline> timeline_;
  std::optional<RunProfile> profile_;
  Report report_;
  bool has_profiles_ = false;
  bool has_blame_ = false;
  bool has_cycles_ = false;
  bool has_report_ = false;
};

Analysis::Analysis(Trace trace, AnalysisOptions options, const AnalysisGroup& group)
    : steps_(std::make_unique<Steps>(std::move(trace), std::move(options), group)) {}

Analysis::Analysis(TraceCache::Loaded loaded, AnalysisOptions options, const AnalysisGroup& group)
    : Analysis(std::move(loaded.trace), std::move(options), group) {
  storing_ = std::move(loaded.storing);
}

Analysis::~Analysis() = default;

const Trace& Analysis::trace() const {
  return steps_->trace;
}

const TraceIndex& Analysis::index() {
  return steps_->index();
}

const SteadyState& Analysis::steady_state() {
  return steps_->steady();
}

const Report& Analysis::report() & {
  return steps_->report();
}

Report Analysis::report() && {
  return std::move(std::exchange(steps_, {})->report());
}

const BlameTimeline& Analysis::timeline(IntervalSet scope) {
  return steps_->timeline(std::move(scope));
}

const RunProfile& Analysis::profile() {
  return steps_->run_profile();
}

StepProfile Analysis::step_profile() {
  const Graph& graph = steps_->graph();
  return profile_steps(index(), graph, steady_state(), find_phases(index(), graph, steady_state()));
}

Prediction Analysis::predict(const std::vector<Speedup>& speedups) {
  const Graph& graph = steps_->graph();
  return hetscope::predict(index(), graph, steady_state(), find_alternatives(index(), steady_state()),
                           speedups);
}

}  // namespace hetscope
