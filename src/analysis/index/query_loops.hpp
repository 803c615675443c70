#pragma once

#include <vector>

#include "analysis/index/rank.hpp"
#include "analysis/index/test_results.hpp"

namespace hetscope {

/// From a thread's first failed test at one place to the test there that finds a task finished.
struct QueryLoop {
  Interval time;
  CallId success;
};

/// The loops that go on until a task has finished, and no longer. Such a loop lasts as long as its task,
/// whatever it does meanwhile.
std::vector<QueryLoop> find_loops_until_success(const Rank& rank, const Table<CallId, TestResult>& results,
                                                const CallTree& paths);

}  // namespace hetscope
