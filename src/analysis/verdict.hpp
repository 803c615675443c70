#pragma once

#include "analysis/graph/replay.hpp"
#include "analysis/report.hpp"

namespace hetscope {

/// Makes `share` of an activity free, on all paths.
void cut_everywhere(const CallTree& paths, Activity activity, double share, Change& change);

/// Replays the steady state with each class of cost free.
Verdict find_verdict(const Run& run, const Graph& graph, const SteadyState& steady);

}  // namespace hetscope
