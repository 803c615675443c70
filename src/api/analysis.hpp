#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/trace_cache.hpp"
#include "base/interval_set.hpp"
#include "base/progress.hpp"
#include "parallel/analysis_group.hpp"
#include "report/prediction.hpp"
#include "report/report.hpp"
#include "report/run_profile.hpp"
#include "report/step_profile.hpp"

namespace hetscope {

struct TraceIndex;
struct SteadyState;
struct BlameTimeline;

struct Inputs {
  std::vector<std::filesystem::path> files;       ///< or folders; together they are one run
  std::optional<std::filesystem::path> counters;  ///< what `counters` wrote for the same command
  bool needs_counts = true;                       ///< so it is an error if none of those belongs to the run
  Progress progress = no_progress;
  std::optional<TraceCache> cache;  ///< only a lone process uses it
};

struct AnalysisOptions {
  std::optional<std::string> region;  ///< the steady state is the time in the functions of this name
  /// Without a machine, it is the one that the run names, if the database has its profile.
  Hardware hardware;
  bool with_curves = false;  ///< the first findings are also priced for partial speedups
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

/// The answers about one run. Each result, and each step towards one, is computed once, when it is first
/// needed. All members of a group ask for the same results in the same order. A result throws
/// std::runtime_error if no time is spent in the region.
class Analysis {
 public:
  /// Throws FileError.
  static Analysis open(const Inputs& inputs, AnalysisOptions options = {}, const AnalysisGroup& group = {});

  /// `trace` holds this member's shards.
  explicit Analysis(Trace trace, AnalysisOptions options = {}, const AnalysisGroup& group = {});
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis();

  /// With its clocks repaired.
  [[nodiscard]] const Trace& trace() const;
  const TraceIndex& index();
  const SteadyState& steady_state();

  /// The same for all members.
  const Report& report() &;
  /// Lets the trace go before the report is written out.
  Report report() &&;
  /// Of this member's ranks, and only of `scope` unless that is empty. It replaces one of another scope.
  const BlameTimeline& timeline(IntervalSet scope = {});
  const RunProfile& profile();
  /// For a lone process.
  StepProfile step_profile();
  /// Throws std::runtime_error if a name is unknown.
  Prediction predict(const std::vector<Speedup>& speedups);

 private:
  Analysis(TraceCache::Loaded loaded, AnalysisOptions options, const AnalysisGroup& group);

  std::future<void> storing_;
  class Steps;
  std::unique_ptr<Steps> steps_;
};

}  // namespace hetscope
