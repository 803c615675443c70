#pragma once

#include "analysis/index/trace_index.hpp"

namespace hetscope {

/// The stretches of another profiler's trace in which a thread may spin until its last task ends. If work
/// follows such a spin without a call between them, the two look like one piece of work.
std::vector<Doubt> find_possible_spins(const TraceIndex& run, const Rank& rank);

}  // namespace hetscope
