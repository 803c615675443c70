#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sweep/load.hpp"

namespace hetscope::test {

inline Experiment experiment_of(const std::filesystem::path& input, Scaling scaling = Scaling::weak) {
  return load_experiment({&input, 1}, {.scaling = scaling});
}

/// At each point, summed over the call paths that end in `tail`. Empty if none has the metric.
inline std::vector<double> means_of(const Experiment& experiment, std::string_view tail,
                                    std::string_view metric = "time") {
  std::vector<double> means;
  for (const Series& series : experiment.series) {
    if (series.metric != metric || !series.callpath.ends_with(tail)) continue;
    means.resize(experiment.points.size());
    for (const Measurement& measurement : series.measurements)
      means[measurement.point.index()] += measurement.statistics().mean;
  }
  return means;
}

inline std::vector<std::string> callpaths_of(const Experiment& experiment, std::string_view metric = "time") {
  std::vector<std::string> callpaths;
  for (const Series& series : experiment.series) {
    if (series.metric == metric) callpaths.push_back(series.callpath);
  }
  return callpaths;
}

}  // namespace hetscope::test
