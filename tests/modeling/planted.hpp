#pragma once

#include <functional>
#include <random>

#include "modeling/model.hpp"

namespace hetscope::test {

using Law = std::function<double(const Point&)>;

inline std::vector<Point> grid(const std::vector<std::vector<double>>& axes) {
  std::vector<Point> points{{}};
  for (const std::vector<double>& axis : axes) {
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (const double value : axis) longer.emplace_back(point).push_back(value);
    }
    points = std::move(longer);
  }
  return points;
}

/// Measures known laws, with seeded noise.
struct Planted {
  std::vector<Point> points = grid({{4, 8, 16, 32, 64}});
  double noise = 0;  ///< the largest, as a share of the value
  int repetitions = 5;
  ExperimentBuilder builder;
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the tests must repeat
  Experiment experiment;

  /// From 0 to 1.
  double draw() { return static_cast<double>(random()) / std::mt19937::max(); }

  Planted& add(std::string_view callpath, const Law& law) {
    for (const Point& point : points) {
      for (int i = 0; i < repetitions; ++i)
        builder.at(callpath, "time", point).values.push_back(law(point) * (1 + noise * (2 * draw() - 1)));
    }
    return *this;
  }

  /// The models refer to this object.
  modeling::Models fit(const modeling::ModelOptions& options = {}) {
    std::vector<std::string> names{"p", "n", "k", "m"};
    names.resize(points.front().size());
    if (experiment.points.empty()) experiment = std::move(builder).finish({.parameters = names});
    return modeling::fit_models(experiment, options);
  }

  modeling::Model model_of(const Law& law, const modeling::ModelOptions& options = {}) {
    return add("f", law).fit(options).all.at(0);
  }
};

}  // namespace hetscope::test
