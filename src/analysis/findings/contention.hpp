#pragma once

#include "analysis/graph/graph.hpp"
#include "report/report.hpp"

namespace hetscope {

/// If waits for a core distort the steady state, says why they arose, and makes the run without them the
/// baseline of the graph's replays.
std::optional<Contention> discount_contention(const TraceIndex& run, const SteadyState& steady, Graph& graph);

}  // namespace hetscope
