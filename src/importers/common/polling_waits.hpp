#pragma once

#include <map>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

/// Of each thread that has any, in their order, with the paths of their callers.
using Sleeps = std::map<ThreadId, std::vector<Span>>;

/// A thread may wait for a device by looking at a flag between sleeps, which no call shows. Where the sleeps
/// at one place keep stopping once a task has ended, this adds calls that wait for those tasks. It renumbers
/// the shard's calls.
void infer_polling_waits(const Sleeps& sleeps, Shard& shard, CallTree& paths, Health& health);

/// A trace may not say what a query asked about, nor its answer. Where the queries at one place keep stopping
/// once a task has ended, the last one found that task finished, and the others did not.
void infer_results_of_queries(Shard& shard, const CallTree& paths, Health& health);

}  // namespace hetscope
