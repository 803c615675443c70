#pragma once

#include "analysis/report.hpp"
#include "analysis/run.hpp"

namespace hetscope {

/// Where the time went: fills the report's totals, host and device summaries, and profiles.
void profile(const Run& run, Report& report);

/// One rank's part of Report::host.
HostSummary summarise_host(const Run& run, const Rank& rank);

}  // namespace hetscope
