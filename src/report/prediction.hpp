#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"
#include "report/assumptions.hpp"
#include "trace/health.hpp"

namespace hetscope {

struct Speedup {
  std::string name;
  double factor = 1;
  Duration time{};     ///< the work that goes by this name, over all threads and devices
  Duration on_path{};  ///< the part of it on the critical path
};

/// The predicted lengths under an assumption.
struct OtherPrediction {
  Assumption assumption;
  Duration predicted{};
  Duration steady_predicted{};
};

struct Prediction {
  Health health;
  std::vector<Speedup> speedups;
  Duration baseline{};
  Duration predicted{};
  Duration steady_baseline{};
  Duration steady_predicted{};
  std::vector<OtherPrediction> alternatives;
};

}  // namespace hetscope
