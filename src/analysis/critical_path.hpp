#pragma once

#include "analysis/graph/graph.hpp"
#include "analysis/report.hpp"

namespace hetscope {

/// Fills the report's critical path, and its rating of regions and paradigms. Needs its profiles and blame.
/// After Schmitt, Dietrich and Juckeland, "Scalable critical-path analysis and optimization guidance for
/// hybrid MPI-CUDA applications".
void rate_regions(const Run& run, const Graph& graph, Report& report);

}  // namespace hetscope
