#pragma once

#include "analysis/graph/graph.hpp"
#include "analysis/report.hpp"

namespace hetscope {

/// Fills the report's findings and its patterns' savings. Needs its profiles, patterns and phases.
void price_findings(const Run& run, const Graph& graph, const SteadyState& steady, Report& report);

}  // namespace hetscope
