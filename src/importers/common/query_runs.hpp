#pragma once

#include <map>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

/// Queries of unknown result that may be one loop. It may take turns among several places, and read its
/// task's progress with small copies.
struct QueryRun {
  std::vector<CallId> queries;
  Interval time;
  Duration last_round{};  ///< since it last looked in vain
};

/// Of each thread that has any, in their order.
std::map<ThreadId, std::vector<QueryRun>> find_query_runs(const Shard& shard);

}  // namespace hetscope
