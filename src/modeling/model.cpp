#include "modeling/model.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/parallel.hpp"
#include "modeling/piecewise.hpp"
#include "modeling/ranking.hpp"

namespace hetscope::modeling {
namespace {

constexpr double default_reach = 4;
constexpr std::size_t advised_levels = 5;
constexpr std::size_t series_per_update = 512;

void add_residuals(const Design& design, const Observations& seen, const Formula& formula, Model& model) {
  for (const Observation& point : seen.points) {
    const double measured = point.value * seen.unit;
    const double fitted = formula.at(design.point(point.cell));
    // Beside a measured zero, any rounding error would count as 200%.
    const double size = measured == 0 ? point.size * seen.unit : std::abs(measured);
    model.smape += 200 * std::abs(fitted - measured) / (std::abs(fitted) + size) /
                   static_cast<double>(model.series->measurements.size());
    model.rss += (fitted - measured) * (fitted - measured);
  }
}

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

Model fit_model(const Series& series, const Design& design, const ModelOptions& options,
                const Point& target) {
  const Piecewise piecewise{design, observe(series, design, options.measure), options.finds_segments};
  const Posterior& last = piecewise.segments().back();
  Model model{&series};
  for (const Posterior& segment : piecewise.segments()) {
    model.choice = choose(design, segment);
    add_residuals(design, segment.seen(), model.choice.formula, model);
    for (const std::size_t index : segment.outliers())
      model.outlier_points.push_back(design.point(segment.seen().points[index].cell));
    if (piecewise.segments().size() > 1)
      model.segments.push_back({segment.range(piecewise.parameter()), model.choice.formula});
  }
  model.segmented_parameter = piecewise.parameter();
  model.quality = rate(design, last.seen(), model.smape);
  if (last.seen().freedom > 0) model.noise = last.seen().noise;
  model.outlier_repetitions = last.seen().outliers;
  model.prediction = piecewise.predict(target);
  return model;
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
  Models models{&experiment, {}, std::vector<Model>(experiment.series.size()), experiment.warnings};
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    const std::vector<double>& levels = design.axes[i].levels;
    const double reach = levels.size() < fewest_levels ? 1 : default_reach;
    models.target.push_back(options.target[i].value_or(Range{levels.front(), levels.back()}.beyond(reach)));
  }
  warn_of_few_levels(design, models);
  for (std::size_t first = 0; first < models.all.size(); first += series_per_update) {
    progress("fitting", static_cast<double>(first) / static_cast<double>(models.all.size()));
    in_parallel(std::min(series_per_update, models.all.size() - first), [&](std::size_t i) {
      models.all[first + i] = fit_model(experiment.series[first + i], design, options, models.target);
    });
  }
  compare_shares(models);
  return models;
}

}  // namespace hetscope::modeling
