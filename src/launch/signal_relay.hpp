#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

namespace hetscope {

/// The signals that `relay_signals` takes; those of job control act on this process as usual.
sigset_t relayed_signals();

/// Waits for the child, and returns its wait status. The child gets each signal as often as it would if it
/// stood in this process's place. The signals must be blocked. `command` is what the child runs.
int relay_signals(pid_t child, const std::vector<std::string>& command);

}  // namespace hetscope
