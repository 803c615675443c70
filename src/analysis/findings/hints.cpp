#include <fmt/format.h>

#include "analysis/findings/hints.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"
#include "report/python_spots.hpp"

namespace hetscope {

std::vector<std::string> recording_hints(const rules::Evidence& evidence) {
  const Trace& trace = evidence.trace;
  Duration unplaced{};
  Duration delays{};
  for (const PathId path : evidence.paths.ids()) {
    const Duration time = evidence.critical(path, Activity::host);
    if (time > Duration{} && source_of(evidence.paths, path) == nullptr &&
        !is_in_python(evidence.paths, path))
      unplaced += time;
    delays += evidence.critical(path, Activity::latency) + evidence.critical(path, Activity::gap);
  }
  std::vector<std::string> hints;
  const auto says_so = [&](const Finding& finding) {
    return finding.advice.find(trace.stack_advice) != std::string::npos;
  };
  if (const double share = ratio(unplaced, evidence.steady.time.length());
      share >= thresholds::unplaced_work_share && !trace.stack_advice.empty() &&
      std::ranges::none_of(evidence.report.findings | std::views::take(3), says_so)) {
    hints.push_back(fmt::format("{:.0f}% of the steady state is host work without a source line: {}.",
                                100 * share, trace.stack_advice));
  }
  if (const double share = ratio(delays, evidence.steady.time.length());
      share >= thresholds::task_delay_share) {
    hints.push_back(
        fmt::format("For {:.0f}% of the steady state, tasks wait to start, which the verdict does not weigh. "
                    "Long delays may hide device work that was not recorded: record more steps, and all "
                    "processes on the device.",
                    100 * share));
  }
  const Verdict& verdict = evidence.report.verdict;
  if (const double busy = 1 - ratio(verdict.device_spare, verdict.steady);
      !evidence.devices.empty() && busy >= thresholds::saturated_share &&
      ratio(std::ranges::max(verdict.savings), verdict.steady) < thresholds::next_cause_share &&
      ratio(verdict.host_spare, verdict.steady) < thresholds::next_cause_share) {
    const bool may_spin_unseen = trace.own_cost == Duration{} && verdict.alternatives.empty();
    hints.push_back(
        fmt::format("The device is busy for {:.0f}% of the time, but the host seems to need about as long, "
                    "so neither alone saves much.{}",
                    100 * busy,
                    may_spin_unseen ? " If the host polls the device without an API call, which this trace "
                                      "would not show, faster kernels save more."
                                    : ""));
  }
  // Where the migrations are tasks, a finding prices them.
  if (const double share = ratio(evidence.report.totals.migrations.time, evidence.window.length());
      share >= thresholds::migration_share && evidence.migrating.empty()) {
    hints.push_back(
        fmt::format("Managed memory migrates for {:.0f}% of the run, inside the times of kernels and host "
                    "code: prefetch it, or copy it yourself.",
                    100 * share));
  }
  return hints;
}

}  // namespace hetscope
