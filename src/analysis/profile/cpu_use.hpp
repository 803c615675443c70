#pragma once

#include "analysis/index/rank.hpp"
#include "report/cost_by_path.hpp"

namespace hetscope {

/// Books the parts of a thread's time within `window` that it spent in the kernel, preempted or blocked.
/// Those of a call are estimated from the samples that fell into its visits.
CostByPath split_cpu_use(const Rank& rank, ThreadId id, Interval window);

}  // namespace hetscope
