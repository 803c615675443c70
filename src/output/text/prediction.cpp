#include <fmt/format.h>

#include <cmath>

#include "output/text/display_text.hpp"
#include "output/text/sections.hpp"
#include "report/units.hpp"

namespace hetscope {
namespace {

std::string change(std::string_view what, Duration before, Duration after, bool is_bound) {
  if (is_bound && after <= before)
    return fmt::format(
        "{} takes {}, and would take at most {}. It may gain more, since it has waits of unknown cause.",
        what, format_time(before), format_time(after));
  if (before == after) return fmt::format("{} would still take {}.", what, format_time(before));
  const Duration difference = std::chrono::abs(before - after);
  return fmt::format("{} would take {} instead of {}: {} {} ({}).", what, format_time(after),
                     format_time(before), format_time(difference), after < before ? "less" : "more",
                     format_share(difference, before));
}

}  // namespace

std::string to_text(const Prediction& prediction, const TextOptions& options) {
  Page page{options.width, options.colour};
  const bool is_bound = prediction.health[Anomaly::unexplained_wait] > 0;
  page.paragraph(change("The run", prediction.baseline, prediction.predicted, is_bound), Style::bold);
  if (prediction.steady_baseline != prediction.baseline)
    page.paragraph(
        change("Its steady state", prediction.steady_baseline, prediction.steady_predicted, is_bound));
  for (const OtherPrediction& other : prediction.alternatives) {
    const AssumptionInfo& info = info_of(other.assumption);
    std::string text =
        fmt::format(fmt::runtime(info.situation), "") + ' ' +
        change(fmt::format("{}, the run", info.condition), prediction.baseline, other.predicted, false);
    if (prediction.steady_baseline != prediction.baseline)
      text += ' ' + change("Its steady state", prediction.steady_baseline, other.steady_predicted, false);
    page.paragraph(text, Style::yellow);
  }
  for (const Speedup& speedup : prediction.speedups) {
    const std::string pace =
        std::isinf(speedup.factor) ? "taking no time" : fmt::format("{:g} times as fast", speedup.factor);
    page.paragraph(
        fmt::format("{}, {}: it works for {}, {} of that on the critical path.", shorten(speedup.name, 40),
                    pace, format_time(speedup.time), format_share(speedup.on_path, speedup.time)),
        Style::plain, 2);
  }
  sections::trust(prediction.health, "", options, page);
  return std::move(page).text();
}

}  // namespace hetscope
