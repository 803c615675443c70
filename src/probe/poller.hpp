#pragma once

// A thread for the vendors' libraries that must be asked regularly. They need the program's file table and
// may stall, so the writer cannot ask them.

namespace hetscope::probe::poller {

/// `is_last` when the process is about to end.
using Poll = void (*)(bool is_last);

/// From now on it is called every 20 ms. Adding one again changes nothing.
void add(Poll poll);
/// Has the last round made, and waits a while for it. Safe in a signal handler.
void finish();
void forget_after_fork();

}  // namespace hetscope::probe::poller
