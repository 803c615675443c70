#pragma once

#include "analysis/index/trace_index.hpp"

namespace hetscope {

/// Says so if a notable part of the run lies in loops of queries that may do something else once a task is
/// faster. No trace shows what that would be.
void note_adaptive_loops(const TraceIndex& run, Health& health);

}  // namespace hetscope
