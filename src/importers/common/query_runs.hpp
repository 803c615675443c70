#pragma once

#include <map>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

/// Queries of unknown result that may be one loop. It may take turns among several places, and launch small
/// tasks, as to read its kernel's progress.
struct QueryRun {
  std::vector<CallId> queries;
  Interval time;
  Duration last_round{};  ///< since it last looked in vain
};

/// Of each thread that has any, in their order.
std::map<ThreadId, std::vector<QueryRun>> find_query_runs(const Shard& shard, const CallTree& paths);

}  // namespace hetscope
