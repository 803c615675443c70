#pragma once

#include "analysis/run.hpp"

namespace hetscope {

/// Adds the waits between a rank's threads that its source does not record, and counts them.
void infer_hand_overs(const Rank& rank, const CallTree& paths, Interval window, Gates& gates, Health& health);

}  // namespace hetscope
