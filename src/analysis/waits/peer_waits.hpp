#pragma once

#include "analysis/run.hpp"

namespace hetscope {

/// For each call, when its thread began to wait for what it completes: at its own begin, or at the first of
/// the failed tests that lead up to it with no work between them.
Table<CallId, Time> find_wait_begins(const Rank& rank);

/// Fills the `passages` and `peer_waits` of the run's ranks from its gates.
void find_peer_waits(Run& run);

}  // namespace hetscope
