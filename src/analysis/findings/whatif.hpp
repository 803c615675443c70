#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/alternatives.hpp"
#include "report/prediction.hpp"

namespace hetscope {

/// Replays the run with the named kernels and functions faster. A function's callees speed up with it, but
/// not its waits or its tasks. Throws std::runtime_error if a name is unknown.
Prediction predict(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                   std::span<const Alternative> alternatives, const std::vector<Speedup>& speedups);

}  // namespace hetscope
