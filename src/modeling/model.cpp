#include "modeling/model.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/parallel.hpp"
#include "modeling/blind_spots.hpp"
#include "modeling/piecewise.hpp"
#include "modeling/ranking.hpp"

namespace hetscope::modeling {
namespace {

constexpr double default_reach = 4;
/// A formula that misses by so many percent, and by far more than the noise, predicts nothing.
constexpr double hopeless_smape = 30;
constexpr std::size_t advised_levels = 5;
constexpr std::size_t series_per_update = 512;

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
    return piecewise.predict(point).value_or(Estimate{NAN}).value;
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

void predict(const Piecewise& piecewise, const BlindSpots& blind, const Point& target, Model& model) {
  if (!std::ranges::all_of(blind.ties, [&](const Tie& tie) { return tie.holds_at(target); })) {
    model.obstacle = Obstacle::off_the_points;
    return;
  }
  if (model.noise && model.smape > std::max(hopeless_smape, 3 * 100 * *model.noise)) {
    model.obstacle = Obstacle::no_fit;
    return;
  }
  model.prediction = piecewise.predict(target);
  if (model.prediction &&
      !std::isfinite(model.prediction->high - model.prediction->low + model.prediction->value))
    model.prediction.reset();
  if (!model.prediction)
    model.obstacle = model.quality == Quality::too_few_points ? Obstacle::too_few_points : Obstacle::no_value;
  for (const Cross& cross : blind.crosses) {
    if (!model.prediction || target[cross.first] == cross.first_base ||
        target[cross.second] == cross.second_base)
      continue;
    model.prediction = cover_both(piecewise, cross, target, *model.prediction);
    if (!model.prediction) model.obstacle = Obstacle::off_the_points;
  }
}

Model describe(const Series& series, const Design& design, const Piecewise& piecewise) {
  Model model{&series};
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

Point choose_target(const Design& design, const BlindSpots& blind, const ModelOptions& options) {
  Point target;
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    const std::vector<double>& levels = design.axes[i].levels;
    const double reach = levels.size() < fewest_levels ? 1 : default_reach;
    const bool is_any_given =
        std::ranges::any_of(options.target, [](const auto& value) { return value.has_value(); });
    target.push_back(
        options.target[i].value_or(Range{levels.front(), levels.back()}.beyond(is_any_given ? 1 : reach)));
  }
  for (const Tie& tie : blind.ties) {
    // Rounded, so that a whole number stays one.
    if (!options.target[tie.second])
      target[tie.second] = std::stod(fmt::format("{:.10g}", tie.second_at(target[tie.first])));
  }
  return target;
}

void warn_of_blind_spots(const Design& design, const BlindSpots& blind, Models& models) {
  const std::vector<std::string>& names = models.experiment->parameters;
  for (const Tie& tie : blind.ties) {
    models.warnings.push_back(
        fmt::format("{} and {} only change together, so a formula may name either for the other, and holds "
                    "only where they keep in step",
                    names[tie.first], names[tie.second]));
  }
  for (const Cross& cross : blind.crosses) {
    const auto far_from = [&](std::size_t parameter, double base) {
      const std::vector<double>& levels = design.axes[parameter].levels;
      return levels.back() == base ? levels.front() : levels.back();
    };
    models.warnings.push_back(
        fmt::format("no point varies both {0} and {1}, so a sum of their effects looks like a product; "
                    "measure {0}={2}, {1}={3} to tell",
                    names[cross.first], names[cross.second], far_from(cross.first, cross.first_base),
                    far_from(cross.second, cross.second_base)));
  }
}

void warn_of_few_levels(const Design& design, Models& models) {
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    const std::vector<double>& levels = design.axes[i].levels;
    const std::string& name = models.experiment->parameters[i];
    if (levels.size() == 1) {
      models.warnings.push_back(
          fmt::format("too few points: {} is always {}, so nothing is known of its effect", name, levels[0]));
    } else if (levels.size() < fewest_levels) {
      models.warnings.push_back(
          fmt::format("too few points: {} has only two values, which any shape fits, so nothing else is "
                      "predicted; measure five",
                      name));
    } else if (levels.size() < advised_levels) {
      models.warnings.push_back(
          fmt::format("{} has only {} values; five or more tell shapes apart better", name, levels.size()));
    }
  }
}

}  // namespace

Models fit_models(const Experiment& experiment, const ModelOptions& options, const Progress& progress) {
  const Design design{experiment, options.space};
  const BlindSpots blind{design};
  Models models{&experiment,
                choose_target(design, blind, options),
                {},
                std::vector<Model>(experiment.series.size()),
                experiment.warnings};
  for (const Axis& axis : design.axes) models.largest.push_back(axis.levels.back());
  for (const Tie& tie : blind.ties) {
    if (tie.line.factors[0].power < 0) models.largest[tie.second] = design.axes[tie.second].levels.front();
  }
  warn_of_few_levels(design, models);
  warn_of_blind_spots(design, blind, models);
  for (std::size_t first = 0; first < models.all.size(); first += series_per_update) {
    progress("fitting", static_cast<double>(first) / static_cast<double>(models.all.size()));
    in_parallel(std::min(series_per_update, models.all.size() - first), [&](std::size_t i) {
      const Series& series = experiment.series[first + i];
      const Piecewise piecewise{design, observe(series, design, options.measure), options.finds_segments};
      Model& model = models.all[first + i] = describe(series, design, piecewise);
      predict(piecewise, blind, models.target, model);
    });
  }
  compare_shares(models);
  return models;
}

}  // namespace hetscope::modeling
