#pragma once

#include <atomic>

// A runtime that does not call the probe leaves no trace, so the probe looks for such runtimes at the end.

namespace hetscope::probe {

inline constinit std::atomic<bool> has_heard_from_cuda = false;
inline constinit std::atomic<bool> has_heard_from_target = false;

/// Adds a notice for each.
void explain_silent_runtimes();

}  // namespace hetscope::probe
