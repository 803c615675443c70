#pragma once

#include "importers/recording/process_log.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

/// The CPU time that the probe took from a process. That of its own thread is measured, and the rest is
/// estimated from the number of records.
Duration own_cost(const ProcessLog& log);

/// Gives each thread an estimate of what NVIDIA's driver adds to its launches in order to time them. `calls`
/// are the ids of the log's calls.
void add_drivers_cost(const ProcessLog& log, std::span<const CallId> calls, Shard& shard);

}  // namespace hetscope::recording
