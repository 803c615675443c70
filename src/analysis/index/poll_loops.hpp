#pragma once

#include <optional>

#include "analysis/index/rank.hpp"

namespace hetscope {

/// A thread begins to wait for what a call completes at the call's own begin, or at the first of the failed
/// tests in the loop that leads up to it. It needs only the rank's timelines.
Polling find_poll_loops(const Rank& rank, const CallTree& paths, std::optional<Assumption> assumption = {});

}  // namespace hetscope
