#pragma once

#include <vector>

#include "analysis/index/trace_index.hpp"
#include "report/report.hpp"

namespace hetscope {

/// When any of the rank's threads waits for a device.
IntervalSet time_waiting_for_devices(const Rank& rank);

/// Divides the run's time by what the rank's host threads do. `busy`, if any, gets the times at which one
/// of them has work of its own, or none is waiting.
HostSummary summarise_host(const TraceIndex& run, const Rank& rank, std::vector<Interval>* busy = nullptr);

}  // namespace hetscope
