#pragma once

#include "analysis/index/polling.hpp"
#include "analysis/index/test_results.hpp"

namespace hetscope {

/// Finds the loops that ask about several tasks in turn, and handle each once it has ended. Where a loop may
/// do so but the trace does not show it, that is a doubt, unless `assumes_any_order`.
void find_queries_in_turn(const Table<CallId, TestResult>& results, const CallTree& paths,
                          bool assumes_any_order, Polling& polling);

}  // namespace hetscope
