#pragma once

#include "analysis/index/rank.hpp"

namespace hetscope {

/// For each call, when its thread began to wait for what it completes: at its own begin, or at the first of
/// the failed tests in the loop that leads up to it.
Table<CallId, Time> find_wait_begins(const Rank& rank);

}  // namespace hetscope
