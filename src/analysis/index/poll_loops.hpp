#pragma once

#include "analysis/index/rank.hpp"

namespace hetscope {

/// Sets the rank's `wait_begins`, `polling` and `behind_polls`. A thread begins to wait for what a call
/// completes at the call's own begin, or at the first of the failed tests in the loop that leads up to it.
void find_poll_loops(Rank& rank, const CallTree& paths);

}  // namespace hetscope
