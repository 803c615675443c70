#pragma once

#include "analysis/report.hpp"
#include "analysis/run.hpp"

namespace hetscope {

/// Where the time went: fills the report's totals, host and device summaries, and profiles.
void profile(const Run& run, Report& report);

}  // namespace hetscope
