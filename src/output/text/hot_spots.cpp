#include "report/hot_spots.hpp"

#include <fmt/format.h>

#include "output/text/display_text.hpp"
#include "output/text/places.hpp"
#include "output/text/sections.hpp"
#include "output/text/short_names.hpp"
#include "report/units.hpp"
#include "trace/waiting_paths.hpp"

namespace hetscope::sections {
namespace {

/// The list ends once it covers this share of the time, or has so many lines.
constexpr double covered_share = 0.8;
constexpr std::size_t most_hot_spots = 12;

/// A parallel region's name would only repeat the lines beside it.
const std::string& name_of_spot(const CallTree& paths, const HotSpot& spot) {
  const bool is_region =
      spot.loop && paths.frame(spot.path).name.starts_with("omp region at") && paths.depth(spot.path) > 1;
  return paths.frame(is_region ? paths.parent(spot.path) : spot.path).name;
}

std::string label_among(ShortNames& names, const CallTree& paths, const HotSpot& spot, std::size_t width) {
  std::string inside{spot.inside};
  if (inside.empty() && 2 * spot.cost.page_faults > spot.cost.time) inside = "page faults";
  const std::string& name = name_of_spot(paths, spot);
  if (!inside.empty()) inside = " › " + shorten(inside, width - 3 - std::min(columns(name), (width - 3) / 2));
  return names(name, width - columns(inside)) + inside;
}

std::string_view kind_of_loop(const CallTree& paths, const HotSpot& spot, const HotLoop& loop) {
  if (paths.frame(loop.path).is_interpreted) return "Python";
  if (std::ranges::all_of(spot.leaves, [&](PathId leaf) { return is_spinning(paths, leaf); })) return "spin";
  return loop.vector_bits > 0 ? "vector" : "scalar";
}

}  // namespace

std::string label_of(const CallTree& paths, const HotSpot& spot, std::size_t width) {
  ShortNames alone{std::array{name_of_spot(paths, spot)}};
  return label_among(alone, paths, spot, width);
}

std::string describe(const CallTree& paths, const HotSpot& spot, std::size_t width) {
  std::string remark = 2 * spot.cost.blocked > spot.cost.time ? " (blocked)" : "";
  if (2 * spot.cost.system > spot.cost.time && !spot.inside.empty()) remark = " (system)";
  width -= columns(remark);
  if (!spot.loop) return place(paths, paths.parent(spot.path), spot.path, width) + remark;
  const std::string lines = printable(lines_of(paths.frame(spot.loop->path), *spot.loop));
  return fmt::format("{} loop{}{}{}", kind_of_loop(paths, spot, *spot.loop), lines.empty() ? "" : " ", lines,
                     remark);
}

void hot_spots(const Report& report, const TextOptions& options, Page& page) {
  if (report.sample_period == Duration{}) return;
  const std::vector<HotSpot> spots = find_hot_spots(report);
  Duration total{};
  for (const HotSpot& spot : spots) total += spot.cost.time;
  if (total == Duration{}) return;
  page.heading(fmt::format("Hot spots ({} of work, sleep and I/O on all threads{}):", format_time(total),
                           report.devices.empty() ? "" : " and devices"));
  std::size_t shown = 0;
  Duration rest = total;
  for (; shown < std::min(options.top.value_or(most_hot_spots), spots.size()) &&
         (options.top || ratio(total - rest, total) < covered_share);
       ++shown)
    rest -= spots[shown].cost.time;

  constexpr std::size_t figures_width = 24;
  const std::size_t room = page.width() - figures_width - 2;
  ShortNames names{std::span{spots}.first(shown),
                   [&](const HotSpot& spot) { return name_of_spot(report.paths, spot); }};
  std::size_t label_width = 0;
  std::size_t loop_width = 0;
  for (const HotSpot& spot : std::span{spots}.first(shown)) {
    label_width = std::max(label_width, columns(label_among(names, report.paths, spot, room / 2)));
    if (spot.loop) loop_width = std::max(loop_width, columns(describe(report.paths, spot, room)));
  }
  label_width = std::min(label_width, room - std::min(loop_width, room * 2 / 3));
  for (const HotSpot& spot : std::span{spots}.first(shown)) {
    const Duration error = report.sampling_error(spot.cost);
    page.line(fmt::format(
        "{:>5} {:>8} {:<8} {:<{}}  {}", format_share(spot.cost.time, total), format_time(spot.cost.time),
        error > Duration{} ? "±" + format_time(error) : "",
        label_among(names, report.paths, spot, label_width), label_width,
        page.styled(truncate(describe(report.paths, spot, room - label_width), room - label_width),
                    Style::dim)));
    if (options.paths) write_whole_path(report.paths, spot.path, page);
  }
  if (shown == spots.size()) return;
  page.line(page.styled(fmt::format("{:>5} {:>8} {:<8} {}", format_share(rest, total), format_time(rest), "",
                                    format_count(spots.size() - shown, "other", "others")),
                        Style::dim));
}

}  // namespace hetscope::sections
