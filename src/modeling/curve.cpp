#include "modeling/curve.hpp"

#include <algorithm>
#include <cmath>

#include "experiment/sums.hpp"

namespace hetscope::modeling {
namespace {

/// A formula that misses by so many percent, and by far more than the noise, predicts nothing.
constexpr double hopeless_smape = 30;
/// Of the errors of two parts' predictions. Their shapes are separate guesses, but a cache slows them all.
constexpr double correlation_of_parts = 0.2;
/// Over so many doublings beyond the points, the prediction passes from the series' own to that of its parts.
constexpr double way_to_parts = 0.5;
/// A part that no formula fits well may outgrow the whole only as far as this many times its lower end.
constexpr double reach_of_rough_parts = 2;

/// Over the points that are no outliers.
struct Residuals {
  double squares = 0;
  double shares = 0;
  double count = 0;

  void add(const Design& design, const Posterior& segment, const Formula& formula) {
    const Observations& seen = segment.seen();
    for (std::size_t i = 0; i < seen.points.size(); ++i) {
      if (std::ranges::count(segment.outliers(), i) > 0) continue;
      const double measured = seen.points[i].value * seen.unit;
      const double fitted = formula.at(design.point(seen.points[i].cell));
      // Beside a measured zero, any rounding error would count as 200%.
      const double size = measured == 0 ? seen.points[i].size * seen.unit : std::abs(measured);
      shares += 2 * std::abs(fitted - measured) / (std::abs(fitted) + size);
      squares += (fitted - measured) * (fitted - measured);
      ++count;
    }
  }
};

Quality rate(const Design& design, const Observations& seen, double smape) {
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    if (design.axes[i].levels.size() > 1 && seen.levels(i).size() < fewest_levels)
      return Quality::too_few_points;
  }
  if (seen.points.size() < fewest_levels) return Quality::too_few_points;
  if (smape < 1e-3) return Quality::exact;
  if (smape < 5) return Quality::good;
  return smape < 20 ? Quality::rough : Quality::poor;
}

/// Off a cross, the effects of its two parameters may add up or multiply, whatever formula fits best.
std::optional<Estimate> cover_both(const Piecewise& piecewise, const Cross& cross, const Point& target,
                                   const Estimate& estimate) {
  const auto at = [&](double first, double second) {
    Point point = target;
    point[cross.first] = first;
    point[cross.second] = second;
    return piecewise.predict(point, likely).value_or(Estimate{NAN}).value;
  };
  const double base = at(cross.first_base, cross.second_base);
  const double one = at(target[cross.first], cross.second_base);
  const double other = at(cross.first_base, target[cross.second]);
  const double sum = one + other - base;
  if (one == base && other == base) return estimate;
  const double product = one * other / base;
  // Where one line is zero throughout, it hides the other parameter's part in a product.
  if (!std::isfinite(product) || std::abs(base) < 1e-3 * std::abs(sum)) return {};
  return covering(estimate, Estimate{0, std::max(std::min(sum, product), std::min(estimate.low, 0.0)),
                                     std::max(sum, product)});
}

/// Only the steepest formulas meet a series that is zero until its end, and they say nothing of its growth.
bool starts_late(const Observations& seen, std::size_t parameter) {
  Observations shown = seen;
  std::erase_if(shown.points, [](const Observation& point) { return point.value == 0; });
  const std::vector<std::uint32_t> all = seen.levels(parameter);
  const std::vector<std::uint32_t> levels = shown.levels(parameter);
  return !levels.empty() && levels.size() < fewest_levels && levels.size() + 1 < all.size() &&
         levels.back() == all.back();
}

/// How far a sum may stray to one side, from how far each of its terms may.
struct Spread {
  double sum = 0;
  double squares = 0;

  void add(double distance) {
    sum += distance;
    squares += distance * distance;
  }
  [[nodiscard]] double distance() const {
    return std::sqrt(std::lerp(squares, sum * sum, correlation_of_parts));
  }
};

/// The upper ends count as factors, by the terms' shares. Else the wildest guess about some small and noisy
/// term would be the end of the sum.
Estimate sum_of_terms(std::span<const Estimate> terms) {
  if (terms.empty()) return {};
  double sum = 0;
  Spread below;
  Spread above;
  for (const auto& [value, low, high] : terms) {
    sum += value;
    below.add(value - low);
    above.add(value * std::log(high / value));
  }
  const Estimate largest = std::ranges::max(terms, {}, &Estimate::value);
  return {sum, std::max(sum - below.distance(), 0.0),
          std::max(sum * std::exp(above.distance() / sum), sum + largest.high - largest.value)};
}

bool is_hopeless(const Model& model) {
  return model.noise && model.smape > std::max(hopeless_smape, 3 * 100 * *model.noise);
}

Model describe(const Design& design, const Piecewise& piecewise) {
  Model model;
  Residuals residuals;
  for (const Posterior& segment : piecewise.segments()) {
    model.choice = choose(design, segment);
    residuals.add(design, segment, model.choice.formula);
    for (const std::size_t index : segment.outliers())
      model.outlier_points.push_back(design.point(segment.seen().points[index].cell));
    model.segments.push_back({segment.range(piecewise.parameter()), model.choice.formula});
  }
  if (const LateChange* change = piecewise.late_change()) {
    model.choice = {model.choice.formula.times(change->factor)};
    model.segments.push_back({{change->last, change->last}, model.choice.formula});
  }
  if (model.segments.size() == 1) model.segments.clear();
  model.segmented_parameter = piecewise.parameter();
  model.smape = 100 * residuals.shares / residuals.count;
  model.rss = residuals.squares;
  const Observations& last = piecewise.segments().back().seen();
  model.quality = rate(design, last, model.smape);
  if (last.freedom > 0) model.noise = last.noise;
  model.outlier_repetitions = last.outliers;
  return model;
}

}  // namespace

Curve::Curve(const Grid& grid, const Series& series, const Parts& parts, Measure measure, bool finds_segments)
    : Curve(grid, series, observe(series, grid.design, measure), finds_segments) {
  // What passes from one call path to another fits neither, but may fit their sum.
  std::vector<const Series*> irregular;
  for (const Series& part : parts.summands) {
    Curve curve{grid, part, {}, measure, finds_segments};
    if (is_hopeless(curve.model_) || !curve.late_parameters_.empty())
      irregular.push_back(&part);
    else
      summands_.push_back(std::move(curve));
  }
  if (!irregular.empty())
    summands_.emplace_back(grid, sum_of(irregular), Parts{}, measure, finds_segments).is_of_irregular_parts_ =
        true;
  for (const Series& part : parts.kernels)
    kernels_.emplace_back(grid, part, Parts{}, measure, finds_segments);
}

Curve::Curve(const Grid& grid, const Series& series, const Observations& seen, bool finds_segments)
    : grid_(&grid),
      piecewise_(grid.design, seen, finds_segments),
      model_(describe(grid.design, piecewise_)),
      last_(seen.points.empty() ? 0 : seen.points.back().value * seen.unit) {
  for (std::size_t i = 0; i < grid.design.axes.size(); ++i) {
    if (starts_late(seen, i)) late_parameters_.push_back(i);
  }
  if (!grid.priors) return;
  trend_ = Trend::of(grid.design, seen, piecewise_);
  if (trend_) trend_->weigh(grid.priors->of(series));
}

Curve::Outlook Curve::predict(const Point& point, Confidence confidence) const {
  Outlook alone = predict_alone(point, confidence);
  const double weight = std::min(doublings_beyond(point) / way_to_parts, 1.0);
  if (!alone.estimate || weight == 0 || (summands_.empty() && kernels_.empty())) return alone;
  const Estimate own = *alone.estimate;
  const Estimate sum = summands_.empty() ? own : add_up(summands_, own, point, confidence);
  const Estimate least = add_up(kernels_, own, point, confidence);
  const auto blend = [&](double Estimate::* figure) {
    return std::lerp(own.*figure, std::max(sum.*figure, least.*figure), weight);
  };
  const Estimate blended{blend(&Estimate::value), blend(&Estimate::low), blend(&Estimate::high)};
  if (!std::isfinite(blended.high - blended.low)) return {{}, Obstacle::no_value};
  if (summands_.empty() && least.value <= own.value) return {blended, Obstacle::none, alone.trend};
  return {.estimate = blended, .is_from_parts = true};
}

double Curve::doublings_beyond(const Point& point) const {
  double doublings = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double largest = grid_->design.axes[i].levels.back();
    if (largest > 0 && point[i] > largest) doublings += std::log2(point[i] / largest);
  }
  return doublings;
}

Estimate Curve::add_up(std::span<const Curve> parts, const Estimate& own, const Point& point,
                       Confidence confidence) const {
  std::vector<Estimate> terms;
  for (const Curve& part : parts) {
    const Outlook outlook = part.predict_alone(point, confidence);
    if (outlook.obstacle == Obstacle::no_value) continue;  // its formula has fallen below zero
    // Without a prediction it keeps its share.
    const double share = last_ > 0 ? part.last_ / last_ : 0;
    Estimate term = outlook.estimate.value_or(Estimate{share * own.value, 0, share * own.high});
    // Else the noise in some small part passes for steep growth, and dwarfs all the others.
    if (outlook.estimate && (part.model_.quality == Quality::rough || part.model_.quality == Quality::poor)) {
      const double low = part.predict_alone(point, likely).estimate.value_or(term).low;
      term.value = std::min(term.value, std::max(share * own.value, reach_of_rough_parts * low));
    }
    // Stray samples at the last points add up to a steep curve, which a formula may well fit.
    if (part.is_of_irregular_parts_)
      term.value =
          std::min(term.value, std::max(share * own.value, part.last_ * std::exp2(doublings_beyond(point))));
    term.low = std::min(term.low, term.value);
    if (term.value > 0) terms.push_back(term);
  }
  return sum_of_terms(terms);
}

Curve::Outlook Curve::predict_alone(const Point& point, Confidence confidence) const {
  Outlook by_formulas = predict_by_formulas(point, confidence);
  const bool is_refused = !by_formulas.estimate && by_formulas.obstacle != Obstacle::no_value;
  if (!trend_ || is_refused) return by_formulas;
  const double weight = trend_->weight(point);
  if (weight == 0) return by_formulas;
  const Estimate trend = trend_->predict(point, confidence);
  if (!std::isfinite(trend.high) || (!by_formulas.estimate && weight < 0.5)) return by_formulas;
  const Estimate own = by_formulas.estimate.value_or(trend);
  // Geometric, since either may be off by a factor; but a formula's lower end may be zero.
  const auto blend = [&](double Estimate::* part, double share) {
    return std::pow(trend.*part, share) * std::pow(std::max(own.*part, 1e-3 * own.value), 1 - share);
  };
  // As in a mixture, an account that is less likely still shapes the tails.
  const double tails = std::clamp(2 * (weight - confidence.tail), 0.0, 1.0);
  const double value = blend(&Estimate::value, weight);
  const Estimate blended{value, std::min(value, blend(&Estimate::low, tails)),
                         std::max(value, blend(&Estimate::high, tails))};
  return {piecewise_.late_change() == nullptr ? blended : covering(blended, own), Obstacle::none,
          TrendShare{trend_->growth(), by_formulas.estimate ? weight : 1}};
}

Curve::Outlook Curve::predict_by_formulas(const Point& point, Confidence confidence) const {
  if (!std::ranges::all_of(grid_->blind.ties, [&](const Tie& tie) { return tie.holds_at(point); }))
    return {{}, Obstacle::off_the_points};
  const auto is_beyond = [&](std::size_t i) { return point[i] > grid_->design.axes[i].levels.back(); };
  if (std::ranges::any_of(late_parameters_, is_beyond)) return {{}, Obstacle::starts_late};
  if (is_hopeless(model_)) return {{}, Obstacle::no_fit};
  std::optional<Estimate> estimate = piecewise_.predict(point, confidence);
  if (!estimate || !std::isfinite(estimate->high - estimate->low + estimate->value))
    return {{}, model_.quality == Quality::too_few_points ? Obstacle::too_few_points : Obstacle::no_value};
  for (const Cross& cross : grid_->blind.crosses) {
    if (point[cross.first] == cross.first_base || point[cross.second] == cross.second_base) continue;
    estimate = cover_both(piecewise_, cross, point, *estimate);
    if (!estimate) return {{}, Obstacle::off_the_points};
  }
  return {estimate};
}

}  // namespace hetscope::modeling
