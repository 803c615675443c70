#pragma once

#include <csignal>

// A pool of Python's multiprocessing ends its workers with SIGTERM, which would cost each the last part of
// its recording. So in a Python process, a handler stands in for that signal's default action. The program
// does not see it.

namespace hetscope::probe::termination {

/// What the kernel gets for the handler that the program sets.
sighandler_t for_kernel(int signal, sighandler_t handler);
/// What the program is told of the handler that the kernel has.
sighandler_t for_program(sighandler_t handler);

/// Writes out all that is left, for a process that is about to end without running its exit handlers.
void finish_recording();

}  // namespace hetscope::probe::termination
