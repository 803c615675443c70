#include "output/models/changes_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/sum.hpp"
#include "output/text/columns.hpp"
#include "output/text/display_text.hpp"
#include "report/units.hpp"

namespace hetscope {
namespace {

using changes::Change;

constexpr std::size_t usual_changes = 6;
constexpr std::size_t part_width = 34;
/// A list ends at a difference of less than this part of its first.
constexpr int notable_part = 50;
/// A smaller share would print as 0.0%.
constexpr double least_share = 0.0005;

std::string signed_time(Duration time) {
  return (time < Duration{} ? "-" : "+") + format_time(std::chrono::abs(time));
}

std::string name_parts(const Change& change) {
  std::vector<std::string> parts;
  for (const changes::Part& part : change.parts | std::views::take(2)) {
    if (5 * std::chrono::abs(part.difference()) > std::chrono::abs(change.difference()))
      parts.push_back(shorten(part.name, part_width) + ' ' + signed_time(part.difference()));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string_view note_on(const Change& change) {
  if (!change.exists[0]) return "new";
  if (!change.exists[1]) return "gone";
  return std::chrono::abs(change.difference()) < change.error ? "noise" : "";
}

void write_list(const std::vector<Change>& all, const TextOptions& options, Page& page) {
  using enum Columns::Kind;
  Columns table{{{"difference"}, {"base"}, {"port"}, {"kind", words}, {"name", names}, {"", words}}};
  const auto add = [&](const changes::Part& part, std::string_view kind, std::string_view note = {},
                       std::string remark = {}) {
    table.add({signed_time(part.difference()), format_time(part.times[0]), format_time(part.times[1]),
               std::string{kind}, part.name, std::string{note}},
              std::move(remark));
  };
  changes::Part rest;
  changes::Part total{"in all"};
  std::size_t shown = 0;
  for (const Change& change : all) {
    const bool is_notable =
        notable_part * std::chrono::abs(change.difference()) > std::chrono::abs(all.front().difference());
    const bool is_shown = shown < options.top.value_or(is_notable ? usual_changes : 0);
    if (is_shown)
      add(change, changes::kind_keys.at(static_cast<std::size_t>(change.kind)), note_on(change),
          name_parts(change));
    shown += is_shown ? 1 : 0;
    add_to(total.times, change.times);
    if (!is_shown) add_to(rest.times, change.times);
  }
  rest.name = format_count(all.size() - shown, "other", "others");
  if (shown < all.size()) add(rest, "");
  add(total, "");
  table.write(page);
}

std::string describe_steps(const changes::Side& side) {
  return format_count(side.steps, "step", "steps") +
         (side.warm_up > 0 ? fmt::format(" after {} of warm-up", side.warm_up) : "") +
         (side.stalls > 0 ? fmt::format(", with {}", format_count(side.stalls, "stall", "stalls")) : "");
}

}  // namespace

void write_step_verdict(const changes::Changes& changes, const modeling::Difference& time, Page& page) {
  const auto& [base, port] = changes.sides;
  const double factor = ratio(port.time, base.time);
  std::string amount =
      fmt::format("{:.1f}% {}", 100 * std::abs(factor - 1), factor > 1 ? "slower" : "faster");
  if (std::max(factor, 1 / factor) >= 1.5)
    amount = fmt::format("{} times as {}", format_number(std::max(factor, 1 / factor)),
                         factor > 1 ? "slow" : "fast");
  const bool is_same = std::abs(factor - 1) < least_share;
  if (is_same) amount = "as fast";
  const modeling::Estimate difference = time.difference.value_or(modeling::Estimate{});
  std::string_view doubt;
  if (time.verdict == modeling::Judgement::equal && !is_same) doubt = " That is no significant difference.";
  if (time.verdict == modeling::Judgement::undecided) {
    doubt = difference.low * difference.high > 0
                ? " That is likely, but it takes more steps to be 99.9% sure."
                : " The steps are too few or vary too much to be sure of that.";
  }
  page.paragraph(fmt::format("A step of the port is {}: {} against {}.{}", amount, format_time(port.time),
                             format_time(base.time), doubt),
                 Style::bold);
  const auto in_time = [](double seconds) {
    return signed_time(machine::rounded(machine::Seconds{seconds}));
  };
  page.paragraph(fmt::format(
      "The difference lies between {} and {}, with 90% confidence. The base has {}; the port has {}. "
      "As a whole, the base takes {} and the port {}; --whole compares those.",
      in_time(difference.low), in_time(difference.high), describe_steps(base), describe_steps(port),
      format_time(base.whole), format_time(port.whole)));
}

void write_changes(const changes::Changes& changes, const TextOptions& options, Page& page) {
  const std::string_view unit = changes.is_per_step ? " of a step" : "";
  page.heading(fmt::format("What explains the difference, on the critical path{}:", unit));
  write_list(changes.critical, options, page);
  if (changes.device.empty()) return;
  page.heading(fmt::format("The device time{}, including tasks that nothing waits for:", unit));
  write_list(changes.device, options, page);
}

}  // namespace hetscope
