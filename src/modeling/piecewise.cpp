#include "modeling/piecewise.hpp"

#include <cmath>

namespace hetscope::modeling {
namespace {

/// Of a series with more places for a cut, so many are tried, and then again around the best of them.
constexpr std::size_t places_per_round = 8;
constexpr double log_odds_of_cut = -7;

struct Cut {
  Posterior below;
  Posterior above;
  double log_evidence = 0;
};

Cut cut_at(const Design& design, const Observations& seen, std::size_t parameter, std::uint32_t level) {
  const auto side = [&](bool is_above) {
    Observations part = seen;
    std::erase_if(part.points,
                  [&](const Observation& point) { return (point.cell[parameter] >= level) != is_above; });
    return Posterior{design, std::move(part)};
  };
  Cut cut{side(false), side(true)};
  cut.log_evidence = cut.below.log_evidence() + cut.above.log_evidence();
  return cut;
}

/// None unless two laws explain the observations better than one.
std::optional<Cut> best_cut(const Design& design, const Posterior& whole, std::size_t parameter) {
  const std::vector<std::uint32_t> levels = whole.seen().levels(parameter);
  if (levels.size() < 2 * fewest_levels || whole.is_within_noise()) return {};
  std::size_t first = fewest_levels;
  std::size_t last = levels.size() - fewest_levels;
  const double log_prior = log_odds_of_cut - std::log(last - first + 1);
  std::optional<Cut> best;
  std::size_t best_place = 0;
  for (std::size_t step = 0; step != 1;) {
    step = (last - first) / places_per_round + 1;
    for (std::size_t place = first; place <= last; place += step) {
      Cut cut = cut_at(design, whole.seen(), parameter, levels[place]);
      if (best && cut.log_evidence <= best->log_evidence) continue;
      best = std::move(cut);
      best_place = place;
    }
    first = std::max(first + step, best_place + 1) - step;
    last = std::min(last, best_place + step - 1);
  }
  return best && best->log_evidence + log_prior > whole.log_evidence() ? std::move(best) : std::nullopt;
}

void append_segments(const Design& design, Cut cut, std::size_t parameter, std::vector<Posterior>& segments) {
  for (Posterior* side : {&cut.below, &cut.above}) {
    if (std::optional<Cut> further = best_cut(design, *side, parameter)) {
      append_segments(design, std::move(*further), parameter, segments);
    } else {
      segments.push_back(std::move(*side));
    }
  }
}

}  // namespace

Piecewise::Piecewise(const Design& design, Observations seen, bool may_cut) {
  Posterior whole{design, std::move(seen)};
  std::optional<Cut> best;
  for (std::size_t parameter = 0; may_cut && parameter < design.axes.size(); ++parameter) {
    std::optional<Cut> cut = best_cut(design, whole, parameter);
    if (!cut || (best && cut->log_evidence <= best->log_evidence)) continue;
    best = std::move(cut);
    parameter_ = parameter;
  }
  if (best) {
    append_segments(design, std::move(*best), parameter_, segments_);
  } else {
    segments_.push_back(std::move(whole));
  }
}

std::optional<Estimate> Piecewise::predict(const Point& point) const {
  const double x = point[parameter_];
  std::size_t index = 0;
  while (index + 1 < segments_.size() && x > segments_[index].range(parameter_).high) ++index;
  const std::optional<Estimate> above = segments_[index].predict(point);
  const double gap_end = segments_[index].range(parameter_).low;
  if (index == 0 || x >= gap_end) return above;
  const std::optional<Estimate> below = segments_[index - 1].predict(point);
  if (!above || !below) return {};
  const bool is_nearer_below = x - segments_[index - 1].range(parameter_).high < gap_end - x;
  return Estimate{is_nearer_below ? below->value : above->value, std::min(below->low, above->low),
                  std::max(below->high, above->high)};
}

}  // namespace hetscope::modeling
