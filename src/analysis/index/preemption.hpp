#pragma once

#include "analysis/index/timeline.hpp"
#include "base/interval_set.hpp"

namespace hetscope {

/// When the thread waited for a core. `exact` is its timeline without the sampled time.
///
/// A recording only says how long it waited within some milliseconds, which may hold many calls and gaps. The
/// delay goes first to those that took far longer than their like, and the rest to those that are long
/// enough to hide it.
IntervalSet place_preemptions(const Thread& thread, const Timeline& exact);

/// Makes one timeline of two that do not overlap, and marks these times on it. Where it has a gap, they take
/// the path of the code before them.
Timeline merge_and_mark(const Timeline& exact, const Timeline& sampled, const IntervalSet& preempted);

}  // namespace hetscope
