#pragma once

#include <map>
#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

/// Queries of unknown result that follow each other. They may take turns among several places, with small
/// tasks between them, as to read a kernel's progress.
using QuerySeries = std::vector<CallId>;

/// The part of a series that may be one loop.
struct QueryRun {
  std::vector<CallId> queries;
  Interval time;
  Duration last_round{};  ///< since it last looked in vain
};

/// Of each thread that has any, in their order.
std::map<ThreadId, std::vector<QuerySeries>> find_query_series(const Shard& shard, const CallTree& paths);

/// Two loops may follow each other at one place. `tasks` are their thread's, sorted by their ends.
std::vector<QueryRun> split_at_work(std::span<const CallId> calls, std::span<const TaskId> tasks,
                                    const Shard& shard);

}  // namespace hetscope
