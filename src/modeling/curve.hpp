#pragma once

#include "modeling/fit/blind_spots.hpp"
#include "modeling/fit/piecewise.hpp"
#include "modeling/model.hpp"
#include "modeling/parts.hpp"
#include "modeling/trend/growth_priors.hpp"
#include "modeling/trend/trend.hpp"

namespace hetscope::modeling {

/// An experiment's points, as all its curves need them. The curves refer to it.
struct Grid {
  /// With `metrics`, it serves only their series.
  explicit Grid(const Experiment& experiment, const SearchSpace& space = {},
                const std::set<std::string>& metrics = {})
      : design(experiment, space), blind(design) {
    if (space.powers.empty() && space.log_powers.empty() && space.falls)
      priors.emplace(experiment, design, metrics);
  }
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  Design design;
  BlindSpots blind;
  std::optional<GrowthPriors> priors;  ///< none if the user has chosen the shapes, which a trend would leave
};

/// A fitted series, which can be asked about any point.
class Curve {
 public:
  Curve(const Grid& grid, const Series& series, const Parts& parts = {},
        Measure measure = Measure::robust_mean, bool finds_segments = true);

  /// It has neither its series nor a prediction.
  [[nodiscard]] const Model& model() const { return model_; }

  struct Outlook {
    std::optional<Estimate> estimate;
    Obstacle obstacle = Obstacle::none;
    std::optional<TrendShare> trend;
    bool is_from_parts = false;
  };
  [[nodiscard]] Outlook predict(const Point& point, Confidence confidence = likely) const;

 private:
  Curve(const Grid& grid, const Series& series, const Observations& seen, bool finds_segments);
  /// Of the largest measured values, summed over the parameters.
  [[nodiscard]] double doublings_beyond(const Point& point) const;
  /// `own` is what this series predicts by itself.
  [[nodiscard]] Estimate add_up(std::span<const Curve> parts, const Estimate& own, const Point& point,
                                Confidence confidence) const;
  [[nodiscard]] Outlook predict_alone(const Point& point, Confidence confidence) const;
  [[nodiscard]] Outlook predict_by_formulas(const Point& point, Confidence confidence) const;

  const Grid* grid_;
  Piecewise piecewise_;
  Model model_;
  std::optional<Trend> trend_;
  double last_ = 0;                           // the value at the last point
  std::vector<std::size_t> late_parameters_;  // along which it is zero but for one or two values
  bool is_of_irregular_parts_ = false;        // it is the sum of those that cannot be predicted alone
  std::vector<Curve> summands_;
  std::vector<Curve> kernels_;
};

}  // namespace hetscope::modeling
