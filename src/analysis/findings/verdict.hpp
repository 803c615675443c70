#pragma once

#include "analysis/findings/alternatives.hpp"
#include "analysis/graph/change.hpp"
#include "report/report.hpp"

namespace hetscope {

/// Replays the steady state with each class of cost free.
Verdict find_verdict(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                     const Change& unprofiled, std::span<const Alternative> alternatives);

}  // namespace hetscope
