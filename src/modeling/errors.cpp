#include "modeling/errors.hpp"
#include "modeling/knob.hpp"

#include <algorithm>
#include <cmath>

namespace hetscope::modeling {
namespace {

Errors noise_alone(const Observations& seen) {
  const bool is_known = seen.noise > precision;
  // With hardly any freedom, every order of magnitude above the precision is about as likely.
  Errors errors{{}, is_known ? seen.freedom : 0.2, 0, is_known ? 0 : K(EXACT, -1)};
  for (const Observation& point : seen.points)
    errors.deviations.push_back(std::max(is_known ? point.error : 0, precision * point.size));
  return errors;
}

/// With a `tilt`, the misfit is larger at small sizes, where the leading terms do not rule yet.
Errors noise_and_misfit(const Observations& seen, const Design& design, double tilt, double log_prior) {
  Errors errors{{}, K(MISNU, 1.5), K(MISFIT, 0.03), log_prior};
  std::vector<double> distances;
  for (const Observation& point : seen.points) {
    double distance = 0;
    for (std::size_t i = 0; i < design.axes.size(); ++i) {
      const std::vector<double>& levels = design.axes[i].levels;
      if (levels.front() > 0) distance -= std::log2(levels[point.cell[i]] / levels.back());
    }
    distances.push_back(distance);
  }
  const double nearest = std::ranges::min(distances);
  for (std::size_t i = 0; i < distances.size(); ++i) {
    const Observation& point = seen.points[i];
    const double misfit =
        errors.misfit * point.size * (1 + tilt * std::pow(distances[i] - nearest, K(TILTP, 1)));
    errors.deviations.push_back(std::sqrt(point.error * point.error + misfit * misfit));
  }
  return errors;
}

}  // namespace

std::vector<Errors> accounts_of_errors(const Observations& seen, const Design& design) {
  return {noise_alone(seen), noise_and_misfit(seen, design, K(TILT0, 0), K(P0, -1.5)),
          noise_and_misfit(seen, design, K(TILT, 1), K(P1, -1.5))};
}

Errors with_outlier(Errors errors, std::size_t point, double residual) {
  errors.deviations[point] = std::max(errors.deviations[point], residual);
  errors.log_prior += K(OUT, -6);
  errors.outliers.push_back(point);
  return errors;
}

}  // namespace hetscope::modeling
