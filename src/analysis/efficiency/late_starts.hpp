#pragma once

#include <map>

#include "analysis/index/trace_index.hpp"
#include "report/site.hpp"

namespace hetscope::cycles {

/// For this member's threads, when each waits for peers that have no more work than itself, but began it
/// later.
struct LateStarts {
  LateStarts(const TraceIndex& run, const IntervalSet& scope);

  std::map<Site, IntervalSet> of_ranks;
  std::map<Site, IntervalSet> of_threads;
};

}  // namespace hetscope::cycles
