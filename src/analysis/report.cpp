#include "analysis/report.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/blame.hpp"
#include "analysis/patterns/patterns.hpp"
#include "analysis/profile.hpp"
#include "analysis/run.hpp"

namespace hetscope {

Duration Report::sampling_error(const Cost& cost) const {
  const double variance =
      static_cast<double>(cost.sampled.count()) * static_cast<double>(sample_period.count());
  return Duration{std::llround(std::sqrt(variance))};
}

Report analyse(Trace trace) {
  const Run run{trace};
  Report report{.ranks = trace.shards.size(), .window = run.window.length()};
  for (const Shard& shard : trace.shards) {
    for (const Thread& thread : shard.threads) {
      report.sample_period = std::max(report.sample_period, thread.sample_period);
    }
  }
  profile(run, report);
  report.host_wait = blame_host_waits(run);
  report.device_idle = blame_idle_devices(run);
  report.patterns = find_patterns(run, trace.health);

  report.paths = std::move(trace.paths);
  report.health = std::move(trace.health);
  report.command = std::move(trace.command);
  report.parameters = std::move(trace.parameters);
  return report;
}

}  // namespace hetscope
