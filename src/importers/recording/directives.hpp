#pragma once

#include <span>

#include "importers/recording/process_log.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

/// Keeps anything from being counted twice. An operation of OpenMP or OpenACC that was carried out through
/// another device API becomes a range around that API's calls. The calls that a helper thread made for a
/// deferred construct are left to the call that deferred it, and hold no thread up.
void resolve_directives(ProcessLog& log);

/// Lets each wait for deferred constructs await their tasks. `calls` are the shard's ids of `log.calls`.
void add_deferred_waits(const ProcessLog& log, std::span<const CallId> calls, Shard& shard);

}  // namespace hetscope::recording
