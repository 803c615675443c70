#include <fmt/format.h>

#include <numeric>

#include "machine/messages.hpp"
#include "output/text/sections.hpp"
#include "report/units.hpp"

namespace hetscope::sections {
namespace {

constexpr std::size_t usual_processes = 4;

std::string row(std::string_view name, std::string_view processors, const ByUse<std::string>& cells,
                const ByUse<Duration>& sums) {
  std::string text = fmt::format("  {:>6}{:>9}", name, processors);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (sums.at(i) > Duration{}) text += fmt::format("{:>{}}", cells.at(i), use_keys.at(i).size() + 2);
  }
  return text;
}

ByUse<std::string> shares_of(const ByUse<Duration>& times) {
  const Duration total = std::reduce(times.begin(), times.end());
  ByUse<std::string> cells;
  std::ranges::transform(times, cells.begin(), [&](Duration time) { return format_share(time, total); });
  return cells;
}

/// Of many, those with the most and the least useful time.
std::vector<const ProcessCycles*> telling_processes(const RunCycles& cycles, std::size_t count) {
  std::vector<const ProcessCycles*> processes;
  for (const ProcessCycles& process : cycles.processes) processes.push_back(&process);
  if (processes.size() <= count) return processes;
  std::ranges::stable_sort(processes, std::greater{}, &ProcessCycles::useful);
  processes.erase(processes.begin() + static_cast<std::ptrdiff_t>((count + 1) / 2),
                  processes.end() - static_cast<std::ptrdiff_t>(count / 2));
  std::ranges::sort(processes);
  return processes;
}

void split_messages(const Report& report, Page& page) {
  machine::MessageCosts all;
  for (const ProcessCycles& process : report.cycles.processes) {
    const auto costs = machine::message_costs(process, report.hardware.profile());
    if (!costs) return;
    all = {all.latency + costs->latency, all.bandwidth + costs->bandwidth};
  }
  const Duration waits = report.cycles.sums()(Use::messages);
  if (all.latency == Duration{}) return;
  page.paragraph(fmt::format("Of the waits for messages, latency explains {} and bandwidth {}.",
                             format_share(all.latency, waits), format_share(all.bandwidth, waits)),
                 Style::plain, 2);
}

}  // namespace

void efficiencies(const Efficiencies& all, Page& page) {
  const auto& [host, devices] = all;
  std::string text =
      fmt::format("POP efficiency of the host: {} = load balance {} × communication {} × threads {}",
                  format_share(host.parallel), format_share(host.load_balance),
                  format_share(host.communication), format_share(host.threads));
  if (devices) {
    text += fmt::format(
        " × offload {}. Of the devices: {} = load balance {} × communication {} × orchestration {}",
        format_share(host.offload), format_share(devices->parallel), format_share(devices->load_balance),
        format_share(devices->communication), format_share(devices->orchestration));
  }
  page.paragraph(text + '.', Style::plain, 2);
}

void ledger(const Report& report, const TextOptions& options, Page& page) {
  const RunCycles& cycles = report.cycles;
  if (cycles.processors() < 2) return;
  const ByUse<Duration> sums = cycles.sums();
  page.heading(fmt::format("What {} threads did in {}:", cycles.processors(), format_time(cycles.time)));
  ByUse<std::string> titles;
  std::ranges::copy(use_keys, titles.begin());
  page.line(page.styled(row("rank", "threads", titles, sums), Style::dim));
  const auto processes = telling_processes(
      cycles, options.paths ? cycles.processes.size() : options.top.value_or(usual_processes));
  for (const ProcessCycles* process : processes)
    page.line(row(std::to_string(process->rank), std::to_string(process->processors),
                  shares_of(process->times), sums));
  if (cycles.processes.size() > 1)
    page.line(row(fmt::format("all {}", cycles.processes.size()), std::to_string(cycles.processors()),
                  shares_of(sums), sums));
  ranks(report, page);
  split_messages(report, page);
  if (report.contention) page.paragraph("Waits for a core count as control.", Style::plain, 2);
  if (const auto rank = cycles.bottleneck())
    page.paragraph(fmt::format("The others queue for rank {}, which is hardly ever idle.", *rank),
                   Style::plain, 2);
  efficiencies(cycles.efficiencies(), page);
}

}  // namespace hetscope::sections
