#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "output/text/display_text.hpp"
#include "output/text/sections.hpp"
#include "output/text/short_names.hpp"
#include "output/text/wording.hpp"
#include "report/causes.hpp"
#include "report/units.hpp"

namespace hetscope::sections {
namespace {

std::string whereabouts(const Report& report, PathId path) {
  const std::string& name = report.paths.frame(path).name;
  if (name == "[launch latency]" || name == "[dependency]") return "waiting for tasks to start";
  if (name == "[off the CPU]") return "asleep or blocked";
  if (name == "[unexplained]" || name == "[unsampled]") return "in host code that the trace does not show";
  if (name == "[profiler]") return "in the profiler";
  return "in " + name_of(report, path);
}

/// A part of the run outside the steady state.
struct Outside {
  std::string subject;  ///< with its verb
  const CostByPath* path = nullptr;
};

std::vector<Outside> parts_outside(const Report& report) {
  const Phases& phases = report.phases;
  if (report.verdict.basis == Basis::region)
    return {{"Before the region come", &phases.startup}, {"After it come", &phases.shutdown}};
  const auto steps = std::ranges::count_if(phases.all_steps, &TimedStep::is_warm_up);
  const std::string_view step = report.verdict.basis == Basis::steps ? "step" : "repetition";
  return {{"Start-up takes", &phases.startup},
          {steps == 1 ? fmt::format("The first {} is warm-up and takes", step)
                      : fmt::format("The first {} {}s are warm-up and take", steps, step),
           &phases.warm_up},
          {"Shutdown takes", &phases.shutdown}};
}

/// Then it leads the text.
bool is_mostly_outside(const Report& report) {
  return report.verdict.basis != Basis::region && 2 * report.verdict.steady < report.window;
}

std::string describe_outside(const Report& report) {
  std::vector<std::string> sentences;
  for (const auto& [subject, path] : parts_outside(report)) {
    const Duration time = path->total().time;
    if (ratio(time, report.window) < notable_share) continue;
    if (path == &report.phases.startup && 2 * report.phases.earlier_work > time) {
      sentences.push_back(fmt::format(
          "For the first {}, the device is behind with work that was queued before the trace began.",
          format_time(report.phases.earlier_work)));
      continue;
    }
    const Cause cause = group_causes(report.paths, *path).front();
    sentences.push_back(fmt::format("{} {}, {} of it {}.", subject, format_time(time),
                                    format_share(cause.cost.time, time), whereabouts(report, cause.path)));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string describe_stages(const Report& report) {
  ShortNames names{report.phases.stages,
                   [&](const Stage& stage) { return report.paths.frame(stage.kernel).name; }};
  std::vector<std::string> parts;
  for (const Stage& stage : report.phases.stages) {
    parts.push_back(fmt::format("{} in {}, above all of {}", format_time(stage.time),
                                format_count(stage.launches, "launch", "launches"),
                                names(report.paths.frame(stage.kernel).name, name_width)));
  }
  return fmt::format("No one loop makes up the run. It has {} unlike phases: {}.", parts.size(),
                     fmt::join(parts, "; "));
}

/// What is not the steady state's usual course.
void write_phases(const Report& report, Page& page) {
  const Phases& phases = report.phases;
  // A repetition may hold many of what the program calls steps.
  const std::string_view step = report.verdict.basis == Basis::repetitions ? "Repetition" : "Step";
  std::vector<std::string> sentences;
  if (std::string text = describe_outside(report); !text.empty() && !is_mostly_outside(report))
    sentences.push_back(std::move(text));
  if (!phases.stages.empty()) sentences.push_back(describe_stages(report));
  for (const Stall& stall : phases.stalls) {
    sentences.push_back(fmt::format("{} {} takes {} longer than usual{}.", step, stall.step,
                                    format_time(stall.excess),
                                    stall.cause ? ", " + whereabouts(report, stall.cause) : ""));
  }
  if (const double variation = phases.variation.value_or(0); variation > 1) {
    sentences.push_back(fmt::format("{}s differ widely in length.", step));
  } else if (variation >= 2 * notable_share) {
    sentences.push_back(fmt::format("{}s vary by {:.0f}% around {}.", step, 100 * variation,
                                    format_time(phases.median_step)));
  }
  if (!sentences.empty()) page.paragraph(fmt::format("{}", fmt::join(sentences, " ")));
}

void write_spare_time(const Verdict& verdict, Page& page) {
  // Neither side can give up more work than it has.
  const Duration to_host = std::min(verdict.host_spare, verdict.steady - verdict.device_spare);
  const Duration to_device = std::min(verdict.device_spare, verdict.steady - verdict.host_spare);
  if (ratio(std::min(to_host, to_device), verdict.steady) < 2 * notable_share) return;
  page.paragraph(
      fmt::format("Both sides have idle time: up to {} of work could move to the host, or {} to the device.",
                  format_time(to_host), format_time(to_device)));
}

}  // namespace

void mostly_outside(const Report& report, Page& page) {
  if (const std::string text = describe_outside(report); !text.empty() && is_mostly_outside(report))
    page.paragraph("Most of the run passes before or after its main work. " + text);
}

void remarks(const Report& report, Page& page) {
  write_phases(report, page);
  write_spare_time(report.verdict, page);
  for (const std::string& hint : report.hints) page.paragraph(hint, Style::yellow);
}

}  // namespace hetscope::sections
