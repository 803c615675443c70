#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "output/causes.hpp"
#include "output/display_text.hpp"
#include "output/text_sections.hpp"
#include "output/units.hpp"

namespace hetscope::sections {
namespace {

constexpr std::size_t notes_on_one_screen = 3;

std::string title(const Report& report, std::size_t width) {
  const Totals& totals = report.totals;
  std::string text = format_time(report.window);
  if (report.ranks > 1) text += fmt::format(" on {} ranks", report.ranks);
  text += fmt::format(", {}, {}", format_count(totals.kernels, "kernel", "kernels"),
                      format_count(totals.copies, "copy", "copies"));
  if (totals.bytes_copied > 0) text += fmt::format(" ({})", format_bytes(totals.bytes_copied));
  if (report.command.empty()) return text;
  const std::string command = fmt::format("{}", fmt::join(report.command, " "));
  const std::size_t program = report.command.front().rfind('/') + 1;
  return fmt::format("{}: {}", truncate(command.substr(program), width - columns(text) - 2), text);
}

/// "The device idles 62% of the run; the top cause is prepare (71% of that)."
std::string finding(const Report& report, std::string_view who_waits, Duration part, Duration whole,
                    const Ledger& blame) {
  std::string text = fmt::format("{} {} of the run", who_waits, format_share(part, whole));
  const std::vector<Cause> causes = group_causes(report.paths, blame);
  if (causes.empty()) return text + '.';
  return fmt::format("{}; the top cause is {} ({} of that).", text, shorten(causes.front().name, 36),
                     format_share(causes.front().cost.time, blame.total().time));
}

void answer(const Report& report, Page& page) {
  if (std::ranges::all_of(report.devices, [](const DeviceSummary& d) { return d.busy == Duration{}; })) {
    return page.paragraph("No device work was recorded, so nobody is seen waiting.", Style::bold);
  }
  const Duration device_time = report.window * report.devices.size();
  const Duration host_time = report.window * report.ranks;
  const Duration idle = report.device_idle.total().time;
  std::string first = finding(report, report.devices.size() == 1 ? "The device idles" : "The devices idle",
                              idle, device_time, report.device_idle);
  std::string second = finding(report, "The host waits", report.host.waiting, host_time, report.host_wait);
  if (ratio(report.host.waiting, host_time) > ratio(idle, device_time)) std::swap(first, second);
  page.paragraph(first, Style::bold);
  page.paragraph(second, Style::bold);
}

std::string anomalies_of(const Health& health, Severity severity) {
  std::vector<std::string> found;
  for (const AnomalyInfo& info : anomalies) {
    if (info.severity != severity || health[info.anomaly] == 0) continue;
    found.push_back(fmt::format("{} ({})", info.label, format_count(health[info.anomaly])));
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

void trust(const Report& report, const TextOptions& options, Page& page) {
  const std::string losses = anomalies_of(report.health, Severity::loss);
  const std::string notices = anomalies_of(report.health, Severity::notice);
  std::string text = losses.empty() ? "Data: nothing lost." : fmt::format("Data: INCOMPLETE: {}.", losses);
  if (!notices.empty()) text += fmt::format(" Note: {}.", notices);
  if (report.sample_period > Duration{}) {
    text += fmt::format(" Host code sampled at {:.0f} Hz; ± is one standard error.",
                        ratio(std::chrono::seconds{1}, report.sample_period));
  }
  page.paragraph(text, losses.empty() ? Style::plain : Style::yellow);

  const std::vector<std::string>& notes = report.health.notes();
  const std::size_t shown = options.paths ? notes.size() : std::min(notes.size(), notes_on_one_screen);
  for (std::size_t i = 0; i < shown; ++i) page.paragraph(notes[i], Style::yellow, 2);
  if (shown < notes.size()) page.line(fmt::format("  --paths shows {} more.", notes.size() - shown));
}

}  // namespace

void summary(const Report& report, const TextOptions& options, Page& page) {
  page.paragraph(title(report, page.width()));
  answer(report, page);
  trust(report, options, page);
}

}  // namespace hetscope::sections
