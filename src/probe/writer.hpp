#pragma once

#include <string_view>

// The thread that drains the rings into the events file, runs the watcher and reads the processors' energy.

namespace hetscope::probe::writer {

/// Starts it, with a new file in `folder`; also in a forked child. `folder` must outlive it.
bool start(std::string_view folder);

/// Has everything written, as the process's last words. Safe in a signal handler.
void finish();
/// Takes `finish` back, after a failed exec.
void resume();
/// Finishes, and ends the thread.
void join();

}  // namespace hetscope::probe::writer
