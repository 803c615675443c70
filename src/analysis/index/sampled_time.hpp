#pragma once

#include <span>

#include "analysis/index/pool_kinds.hpp"
#include "base/interval_set.hpp"

namespace hetscope {

/// Where a thread's sampled time is cut, because the code on the two sides holds up different things.
struct Cuts {
  std::span<const IntervalSet* const> busy_devices;  ///< where one of these starts or stops
  std::span<const Time> wakeups;                     ///< where it wakes another thread; in order
  std::span<const Time> failed_tests;                ///< their ends, in order
};

/// Fills the gaps in a sampled thread's exact timeline, so that it covers the thread's life.
///
/// The gaps are cut at `cuts`, and at the thread's ranges, which so get their exact times. A long stretch is
/// divided among its own samples. Short ones hold too few, so they are pooled by what lies around them and
/// the devices' state, laid end to end, and divided among the pool's samples. The thread's preemptions are
/// left out of that, and marked.
void add_sampled_time(const Thread& thread, const Cuts& cuts, CallTree& paths, PoolKinds& pools,
                      Timeline& timeline);

}  // namespace hetscope
