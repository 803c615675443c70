#pragma once

#include <array>

namespace hetscope::probe {

/// Makes the system call for the program, times it if it waits, and notes who ends that. C++'s futures,
/// latches, barriers, semaphores and atomics wait this way, and so do TBB and Rust.
long call_futex(const std::array<long, 6>& arguments);

}  // namespace hetscope::probe
