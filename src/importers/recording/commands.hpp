#pragma once

#include <span>

#include "importers/recording/process_log.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

/// Adds a process's devices and tasks, and replays its queues and events to find what depends on what.
/// `calls` are the shard's ids of `log.calls`.
void add_commands(const ProcessLog& log, std::span<const CallId> calls, Shard& shard, Trace& trace);

}  // namespace hetscope::recording
