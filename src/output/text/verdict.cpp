#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "output/text/places.hpp"
#include "output/text/sections.hpp"
#include "output/text/wording.hpp"
#include "report/units.hpp"

namespace hetscope::sections {
namespace {

/// If no class would save this share, they hide each other, or the trace lacks what the run waits for.
constexpr double least_clear_saving = 0.15;
/// A class that saves this share of what the bound does is named with it.
constexpr double close_call = 0.9;

std::string steady_state(const Report& report) {
  const Phases& phases = report.phases;
  const std::string time =
      format_time(report.verdict.undisturbed()) + (report.contention ? " on free cores" : "");
  if (report.verdict.basis == Basis::window) return fmt::format("The run ({})", time);
  if (report.verdict.basis == Basis::tasks)
    return fmt::format("The time from the first task to the last ({})", time);
  if (report.verdict.basis == Basis::script) return fmt::format("The script after its imports ({})", time);
  if (report.verdict.basis == Basis::region) return fmt::format("The region ({})", time);
  return fmt::format("The steady state ({}, {})", time,
                     report.verdict.basis == Basis::steps
                         ? format_count(phases.steps, "step", "steps")
                         : format_count(phases.steps, "repetition", "repetitions"));
}

std::string describe_bound(const Report& report) {
  const Verdict& verdict = report.verdict;
  const std::string subject = steady_state(report);
  const Duration most = std::ranges::max(verdict.savings);
  if (ratio(most, verdict.undisturbed()) < least_clear_saving)
    return fmt::format("{} has no clear bound. The nearest to one is {}.", subject, in_words(verdict.bound));
  for (std::size_t i = 0; i < cost_classes.size(); ++i) {
    const auto other = static_cast<CostClass>(i);
    if (other != verdict.bound && ratio(verdict.savings.at(i), most) > close_call &&
        verdict.savings.at(static_cast<std::size_t>(verdict.bound)) == most)
      return fmt::format("{} is bound by {}, and nearly as much by {}.", subject, in_words(verdict.bound),
                         in_words(other));
  }
  return fmt::format("{} is bound by {}.", subject, in_words(verdict.bound));
}

/// As in "It would be 81% shorter if host work took no time, and 12% if kernels did."
std::string describe_savings(const Verdict& verdict) {
  std::multimap<Duration, std::string_view, std::greater<>> savings;
  for (std::size_t i = 0; i < cost_classes.size(); ++i)
    savings.emplace(verdict.savings.at(i), in_words(static_cast<CostClass>(i)));
  savings.erase(savings.lower_bound(std::min(verdict.negligible, savings.begin()->first - Duration{1})),
                savings.end());
  std::string text;
  for (std::size_t left = savings.size(); const auto& [saving, name] : savings) {
    const std::string share = format_share(saving, verdict.undisturbed());
    --left;
    text += text.empty() ? fmt::format("It would be {} shorter if {} took no time", share, name)
                         : fmt::format(", {}{} if {} did", left == 0 ? "and " : "", share, name);
  }
  return text + '.';
}

void write_alternative(const Report& report, const OtherSavings& other, Page& page) {
  const Verdict& verdict = report.verdict;
  if (other.differing.empty() && other.assumption == Assumption::host_spins) return;
  std::vector<std::string> changes;
  for (const CostClass cost : other.differing) {
    const auto share = [&](const auto& savings) {
      return format_share(savings.at(static_cast<std::size_t>(cost)), verdict.undisturbed());
    };
    changes.push_back(fmt::format("making {} free would save {} instead of {}", in_words(cost),
                                  share(other.savings), share(verdict.savings)));
  }
  if (changes.empty())
    changes.emplace_back("one faster kernel may save another amount, which `hetscope whatif` gives");
  const AssumptionInfo& info = info_of(other.assumption);
  const std::string where = place(report.paths, other.path, other.path, 2 * name_width);
  page.paragraph(
      fmt::format("{} {}, {}.",
                  fmt::format(fmt::runtime(info.situation), where.empty() ? "" : " (" + where + ")"),
                  info.condition, fmt::join(changes, ", and ")),
      Style::yellow);
}

void write_profiler_cost(const Report& report, Page& page) {
  const Verdict& verdict = report.verdict;
  const bool is_in_doubt = verdict.bound_without_profiler != verdict.bound;
  const bool decides =
      verdict.savings.at(static_cast<std::size_t>(verdict.bound)) < std::ranges::max(verdict.savings);
  if (!is_in_doubt && !decides && ratio(verdict.profiler_overhead, verdict.steady) < notable_share) return;
  const auto steps = static_cast<Duration::rep>(
      verdict.basis == Basis::region ? 1 : std::max<std::size_t>(report.phases.steps, 1));
  const std::string_view step = verdict.basis == Basis::steps ? "a step" : "a repetition";
  std::string text = fmt::format(
      "Without the profiler, {} would take about {} instead of {}", steps > 1 ? step : "it",
      format_time((verdict.steady - verdict.profiler_overhead) / steps), format_time(verdict.steady / steps));
  if (is_in_doubt) text += fmt::format(", and {} may be the bound", in_words(verdict.bound_without_profiler));
  if (decides) text += ". The host's part is mostly that cost, so the bound is that of a run without it";
  const bool is_sampled = report.sample_period > Duration{};
  text += (is_in_doubt || decides) && !is_sampled
              ? ". To be sure, profile without with_stack and record_shapes."
              : ".";
  page.paragraph(text, is_in_doubt || decides ? Style::yellow : Style::plain);
}

}  // namespace

void contention(const Report& report, Page& page) {
  if (!report.contention) return;
  const Verdict& verdict = report.verdict;
  const bool is_hidden = ratio(verdict.preemption, verdict.steady) < notable_share;
  page.paragraph(
      fmt::format("{} Waiting for a core costs {} of {}{}. The savings below are for a run without that.{}",
                  report.contention->advice, format_time(verdict.preemption), format_time(verdict.steady),
                  is_hidden ? ", but would cost a faster run more" : "",
                  report.ranks > 1 || report.cycles.processors() > 1
                      ? " What a better balance would save cannot be told from this run."
                      : ""),
      Style::yellow);
}

void verdict(const Report& report, Page& page) {
  const Verdict& verdict = report.verdict;
  page.paragraph(describe_bound(report), Style::bold);
  page.paragraph(describe_savings(verdict), Style::bold);
  for (const OtherSavings& other : verdict.alternatives) write_alternative(report, other, page);
  if (ratio(verdict.first_uses, verdict.steady) >= 2 * notable_share) {
    page.paragraph(fmt::format(
        "Of that time, {} goes to first uses of kernels and libraries, which a longer run pays only once.",
        format_share(verdict.first_uses, verdict.steady)));
  }
  write_profiler_cost(report, page);
}

}  // namespace hetscope::sections
