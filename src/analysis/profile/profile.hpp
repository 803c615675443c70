#pragma once

#include "analysis/index/trace_index.hpp"
#include "report/report.hpp"

namespace hetscope {

/// Where the time went: fills the report's totals, host and device summaries, and profiles.
void profile(const TraceIndex& run, Report& report);

}  // namespace hetscope
