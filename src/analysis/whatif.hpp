#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

struct Speedup {
  std::string name;
  double factor = 1;
  Duration time{};     ///< the work that goes by this name, over all threads and devices
  Duration on_path{};  ///< the part of it on the critical path
};

struct Prediction {
  Health health;
  std::vector<Speedup> speedups;
  Duration baseline{};
  Duration predicted{};
  Duration steady_baseline{};
  Duration steady_predicted{};
};

/// Replays the run with the named kernels and functions faster. A function's callees speed up with it, but
/// not its waits or its tasks. Throws std::runtime_error if a name is unknown.
Prediction predict(Trace trace, std::vector<Speedup> speedups, const std::optional<std::string>& region = {});

}  // namespace hetscope
