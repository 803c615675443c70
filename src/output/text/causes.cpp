#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "output/text/display_text.hpp"
#include "output/text/places.hpp"
#include "output/text/sections.hpp"
#include "output/text/short_names.hpp"
#include "report/causes.hpp"
#include "report/units.hpp"

namespace hetscope::sections {
namespace {

/// Less of the whole than this is not worth a line of the one screen.
constexpr double least_share = 0.02;
constexpr std::size_t causes_on_one_screen = 3;

CostByPath without_standby(const CostByPath& profile) {
  CostByPath active;
  for (const auto& [path, cost] : profile) {
    if (cost.time == cost.standby) continue;
    active.book(path, {.time = cost.time - cost.standby, .sampled = cost.sampled - cost.standby});
  }
  return active;
}

/// The cause's name, with where in it and when the time goes.
std::string label(const Cause& cause, ShortNames& names, std::size_t width) {
  const std::string remark = remark_on(cause, width / 2);
  return names(cause.name, std::max(width, columns(remark) + 12) - columns(remark)) + remark;
}

class CauseWriter {
 public:
  CauseWriter(const Report& report, const TextOptions& options, Page& page)
      : report_(report), paths_(report.paths), options_(options), page_(page) {}

  void list(std::string_view heading, const CostByPath& path_costs) {
    const Duration total = path_costs.total().time;
    const bool is_wanted = options_.top || options_.paths || ratio(total, report_.window) >= least_share;
    if (total == Duration{} || !is_wanted) return;
    page_.heading(fmt::format(fmt::runtime(heading), format_time(total)));
    const std::vector<Cause> causes = group_causes(paths_, path_costs);
    std::size_t shown = std::min(options_.top.value_or(causes_on_one_screen), causes.size());
    if (!options_.top) {
      while (shown > 1 && ratio(causes[shown - 1].cost.time, total) < least_share) --shown;
    }
    rows(std::span{causes}.first(shown), total);
    Duration rest{};
    for (const Cause& cause : std::span{causes}.subspan(shown)) rest += cause.cost.time;
    if (ratio(rest, total) < least_share) return;
    page_.line(page_.styled(fmt::format("{:>5} {:>8} {:<8} {}", format_share(rest, total), format_time(rest),
                                        "", format_count(causes.size() - shown, "other", "others")),
                            Style::dim));
  }

  /// The longest kernel is the usual suspect, so say so when it is innocent.
  void credit_hidden_kernel() {
    const std::vector<Cause> kernels = group_causes(paths_, report_.kernel_profile);
    if (kernels.empty() || polls() || report_.host_profile.total().time == Duration{}) return;
    const OtherSavings* spinning = report_.verdict.under(Assumption::host_spins);
    if (spinning != nullptr && !spinning->differing.empty()) return;
    const Cost& cost = kernels.front().cost;
    if (ratio(cost.overlapped, cost.time) < 0.8 || ratio(cost.time, report_.window) < least_share) return;
    const std::string kernel =
        fmt::format("The longest kernel, {} ({}),", shorten(kernels.front().name, page_.width() - 66),
                    format_time(cost.time));
    if (spinning != nullptr || report_.host.untraced > report_.host.working) {
      return page_.paragraph(kernel +
                                 " runs beside host code that the trace does not show in detail. A faster "
                                 "kernel saves nothing if that "
                                 "code works, and up to its own time if that code spins until it ends.",
                             Style::plain, 2);
    }
    page_.paragraph(
        fmt::format("{} is {} hidden behind host work.", kernel, format_share(cost.overlapped, cost.time)),
        Style::green, 2);
  }

  void patterns() {
    bool is_first = true;
    for (const Pattern& pattern : report_.patterns) {
      const Cost& total = pattern.instances.total();
      const bool is_news =
          !pattern.rule->is_shown_by_bars && ratio(total.time, report_.window) >= least_share;
      if (total.count == 0 || !(is_news || options_.paths)) continue;
      if (std::exchange(is_first, false))
        page_.heading(
            "Patterns (they overlap): their time, count and saving if removed, and where they cost most:");
      const Cause cause = group_causes(paths_, pattern.instances).front();
      const std::string figures =
          fmt::format("  {:<24} {:>8} {:>8}× {:>8}", pattern.rule->key, format_time(total.time),
                      format_count(total.count), pattern.saving ? format_time(*pattern.saving) : "");
      page_.line(
          fmt::format("{}  {}", figures, place_of(cause, cause.path, page_.width() - columns(figures) - 2)));
      if (options_.paths) write_whole_path(paths_, cause.path, page_);
    }
  }

 private:
  /// What a host does between its polls may be work or waiting.
  [[nodiscard]] bool polls() const { return report_.totals.unfinished_queries > report_.totals.kernels; }

  void rows(std::span<const Cause> causes, Duration total) {
    constexpr std::size_t figures_width = 24;
    const std::size_t room = page_.width() - figures_width - 2;
    ShortNames names{causes, &Cause::name};
    std::size_t name_width = 0;
    for (const Cause& cause : causes)
      name_width = std::max(name_width, columns(label(cause, names, room / 2)));
    name_width = std::min(name_width, room / 2);

    for (const Cause& cause : causes) {
      const Duration error = report_.sampling_error(cause.cost);
      const std::string name = label(cause, names, room / 2);
      const std::string where =
          place_of(cause, paths_.parent(cause.path), room - std::max(name_width, columns(name)));
      page_.line(fmt::format("{:>5} {:>8} {:<8} {:<{}}  {}", format_share(cause.cost.time, total),
                             format_time(cause.cost.time), error > Duration{} ? "±" + format_time(error) : "",
                             name, name_width, page_.styled(where, Style::dim)));
      if (options_.paths) write_whole_path(paths_, cause.path, page_);
    }
  }

  [[nodiscard]] std::string place_of(const Cause& cause, PathId caller, std::size_t width) const {
    const bool is_spread = ratio(cause.time_there, cause.cost.time) < 0.9 && cause.cost.time > Duration{};
    return place(paths_, caller, cause.path, width,
                 is_spread ? format_share(cause.time_there, cause.cost.time) + " " : "");
  }

  const Report& report_;
  const CallTree& paths_;
  const TextOptions& options_;
  Page& page_;
};

}  // namespace

std::string remark_on(const Cause& cause, std::size_t width) {
  std::string remark = cause.inside.empty() ? "" : " › " + shorten(cause.inside, width);
  if (2 * cause.cost.preempted > cause.cost.time) remark += " (preempted)";
  if (ratio(cause.cost.startup, cause.cost.time) > 0.9) remark += " (start-up)";
  if (ratio(cause.cost.shutdown, cause.cost.time) > 0.9) remark += " (shutdown)";
  return remark;
}

void causes(const Report& report, const TextOptions& options, Page& page) {
  CauseWriter writer{report, options, page};
  if (report.devices.empty() && report.sample_period == Duration{}) {
    writer.list("Host time ({} over all threads, idle workers left out):",
                without_standby(report.host_profile));
  }
  writer.list("What starves the device ({} idle):", report.device_idle);
  writer.list("What holds up the host ({} waiting):", report.host_wait);
  writer.credit_hidden_kernel();
  writer.list("What holds up other ranks and threads ({} waiting):", report.peer_wait);
  writer.patterns();
}

}  // namespace hetscope::sections
