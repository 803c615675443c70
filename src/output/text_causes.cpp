#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "output/causes.hpp"
#include "output/display_text.hpp"
#include "output/text_sections.hpp"
#include "output/units.hpp"

namespace hetscope::sections {
namespace {

/// Less of the whole than this is not worth a line of the one screen.
constexpr double least_share = 0.005;

std::string location(const Frame& frame) {
  return fmt::format("{}:{}", printable(frame.file.substr(frame.file.rfind('/') + 1)), frame.line);
}

class CauseWriter {
 public:
  CauseWriter(const Report& report, const TextOptions& options, Page& page)
      : report_(report), paths_(report.paths), options_(options), page_(page) {}

  void list(std::string_view heading, const Ledger& ledger) {
    const Duration total = ledger.total().time;
    if (total == Duration{}) return;
    page_.heading(fmt::format(fmt::runtime(heading), format_time(total)));
    const std::vector<Cause> causes = group_causes(paths_, ledger);
    std::size_t shown = 0;
    Duration rest = total;
    for (const Cause& cause : causes) {
      if (shown == options_.top) break;
      if (options_.top <= TextOptions{}.top && shown > 0 && ratio(cause.cost.time, total) < least_share)
        break;
      const Duration error = report_.sampling_error(cause.cost);
      row(fmt::format("{:>5} {:>8} {:<8}", format_share(cause.cost.time, total), format_time(cause.cost.time),
                      error > Duration{} ? "±" + format_time(error) : ""),
          cause);
      rest -= cause.cost.time;
      ++shown;
    }
    if (shown == causes.size() || ratio(rest, total) < least_share) return;
    page_.line(page_.styled(fmt::format("{:>5} {:>8} {:<8} {}", format_share(rest, total), format_time(rest),
                                        "", format_count(causes.size() - shown, "other", "others")),
                            Style::dim));
  }

  /// The longest kernel is the usual suspect, so say so when it is innocent.
  void credit_hidden_kernel() {
    const std::vector<Cause> kernels = group_causes(paths_, report_.kernel_profile);
    if (kernels.empty()) return;
    const Cost& cost = kernels.front().cost;
    if (ratio(cost.overlapped, cost.time) < 0.8) return;
    page_.paragraph(fmt::format("The longest kernel, {} ({}), is {} hidden behind host work.",
                                shorten(kernels.front().name, page_.width() - 66), format_time(cost.time),
                                format_share(cost.overlapped, cost.time)),
                    Style::green, 2);
  }

  void patterns() {
    bool is_first = true;
    for (const Pattern& pattern : report_.patterns) {
      const Cost& total = pattern.instances.total();
      // The bars show the idle patterns.
      const bool is_news =
          !pattern.name.ends_with("idle_device") && ratio(total.time, report_.window) >= least_share;
      if (total.count == 0 || !(is_news || options_.paths)) continue;
      if (std::exchange(is_first, false))
        page_.heading("Patterns, and where each costs most (they overlap):");
      const Cause cause = group_causes(paths_, pattern.instances).front();
      const std::string figures = fmt::format("  {:<24} {:>8} {:>8}×", pattern.name, format_time(total.time),
                                              format_count(total.count));
      page_.line(
          fmt::format("{}  {}", figures, place(cause, cause.path, page_.width() - columns(figures) - 2)));
      if (options_.paths) whole_path(cause.path);
    }
  }

 private:
  void row(const std::string& figures, const Cause& cause) {
    const std::size_t room = page_.width() - columns(figures) - 3;
    const std::size_t name_width = room / 2;
    std::string remark = cause.inside.empty() ? "" : " › " + shorten(cause.inside, name_width / 2);
    if (ratio(cause.cost.startup, cause.cost.time) > 0.9) remark += " (start-up)";
    if (ratio(cause.cost.shutdown, cause.cost.time) > 0.9) remark += " (shutdown)";
    const std::string name =
        shorten(cause.name, std::max(name_width, columns(remark) + 12) - columns(remark)) + remark;
    const std::string where =
        place(cause, paths_.parent(cause.path), room - std::max(name_width, columns(name)));
    page_.line(fmt::format("{} {:<{}}  {}", figures, name, name_width, page_.styled(where, Style::dim)));
    if (options_.paths) whole_path(cause.path);
  }

  /// "in step, jacobi.c:12": the innermost function from `path` outwards that is no API call or task.
  [[nodiscard]] std::string place(const Cause& cause, PathId path, std::size_t width) const {
    path = own_code(paths_, path);
    const Frame* source = source_of(paths_, cause.path);
    const std::string line = source != nullptr ? location(*source) : "";
    const std::string share = ratio(cause.time_there, cause.cost.time) < 0.9 && cause.cost.time > Duration{}
                                  ? format_share(cause.time_there, cause.cost.time) + " "
                                  : "";
    const std::size_t taken = columns(share) + 3 + (line.empty() ? 0 : columns(line) + 2);
    if (path == CallTree::root || taken + 6 > width) return truncate(line, width);
    return fmt::format("{}in {}{}{}", share, shorten(paths_.frame(path).name, width - taken),
                       line.empty() ? "" : ", ", line);
  }

  void whole_path(PathId path) {
    if (paths_.depth(path) == 1) return;
    for (; path != CallTree::root; path = paths_.parent(path)) {
      const Frame& frame = paths_.frame(path);
      const std::string line = frame.file.empty() ? "" : "  " + location(frame);
      const std::size_t room = page_.width() - 8 - std::min(columns(line), page_.width() / 2);
      page_.line(page_.styled(fmt::format("        {}{}", shorten(frame.name, room), line), Style::dim));
    }
  }

  const Report& report_;
  const CallTree& paths_;
  const TextOptions& options_;
  Page& page_;
};

}  // namespace

void causes(const Report& report, const TextOptions& options, Page& page) {
  CauseWriter writer{report, options, page};
  if (report.devices.empty()) writer.list("Host time, {} over all threads:", report.host_profile);
  writer.list("What starves the device ({} idle):", report.device_idle);
  writer.list("What holds up the host ({} waiting):", report.host_wait);
  writer.credit_hidden_kernel();
  writer.patterns();
}

}  // namespace hetscope::sections
