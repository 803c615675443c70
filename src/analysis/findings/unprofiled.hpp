#pragma once

#include "analysis/graph/change.hpp"

namespace hetscope {

/// Takes the estimated cost of another tool's profiler out of the steady state. That cost comes with each
/// record, so it lies in the many short stretches between records, and hardly in a few long ones.
Change without_profiler(const TraceIndex& run, const Graph& graph, const SteadyState& steady);

}  // namespace hetscope
