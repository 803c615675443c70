#pragma once

#include <limits>
#include <span>

#include "analysis/index/timeline.hpp"
#include "base/interval_set.hpp"

namespace hetscope {

/// Numbers the pools of one rank. Once they run out, slices stand for themselves.
class PoolIds {
 public:
  PoolId next() {
    return last_ == std::numeric_limits<std::uint16_t>::max() ? PoolId::none : PoolId{++last_};
  }

 private:
  std::uint16_t last_ = 0;
};

/// Fills the gaps in a sampled thread's exact timeline, so that it covers the thread's life.
///
/// The gaps are cut where one of `busy_devices` starts or stops: a sample taken while a device worked says
/// nothing about the code that left it idle. They are cut at its ranges too, which so get their exact
/// times. A long stretch is divided among its own samples. Short ones
/// hold too few, so they are pooled by the call paths around them and the devices' state, laid end to end,
/// and divided among the pool's samples. The thread's preemptions are left out of that, and marked.
void add_sampled_time(const Thread& thread, std::span<const IntervalSet* const> busy_devices, CallTree& paths,
                      PoolIds& pools, Timeline& timeline);

}  // namespace hetscope
