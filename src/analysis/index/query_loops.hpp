#pragma once

#include <optional>
#include <vector>

#include "analysis/index/rank.hpp"
#include "analysis/index/test_results.hpp"

namespace hetscope {

/// From a thread's first failed test at one place to the test there that finds a task finished, or to the
/// call in which it gives up and blocks for that task.
struct QueryLoop {
  Interval time;
  CallId success;
  Time work_end;                     ///< from which it waits in any case
  bool waits = false;                ///< from its begin, and so lasts as long as its task
  std::optional<Assumption> unless;  ///< under which the opposite holds
};

/// The loops that go on until a task has finished and no longer, and those that are seen to work.
std::vector<QueryLoop> find_query_loops(const Rank& rank, const Table<CallId, TestResult>& results,
                                        const CallTree& paths);

}  // namespace hetscope
