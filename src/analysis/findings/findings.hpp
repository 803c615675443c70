#pragma once

#include "analysis/findings/alternatives.hpp"
#include "analysis/graph/change.hpp"
#include "report/report.hpp"

namespace hetscope {

/// Fills the report's findings and its patterns' savings. Needs its profiles, patterns, verdict and phases.
/// With curves, the first findings are also replayed in part.
void price_findings(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                    const Change& unprofiled, std::span<const Alternative> alternatives, bool with_curves,
                    Report& report);

}  // namespace hetscope
