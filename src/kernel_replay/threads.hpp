#pragma once

#include <vector>

#include "counters/module.hpp"

namespace hetscope::kernel_replay {

/// The probe's. Null without one.
inline counters::ListWorkers list_workers = nullptr;

/// The threads of the devices' runtimes.
std::vector<pid_t> workers();

/// Whether another thread of the program might write to memory while it is saved and restored.
bool has_other_threads();

inline constexpr const char* shared_with_threads =
    "other threads may write to memory that the kernel shares with the host, and restoring it would undo "
    "that";

}  // namespace hetscope::kernel_replay
