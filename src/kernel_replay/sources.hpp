#pragma once

#include "hetscope/launch_abi.h"

// Where launches come from; see counters::Module.

namespace hetscope::kernel_replay {

void hook_opencl(void* table);
void start_cuda();
void launch_lambda(const HetscopeLaunch* launch);

/// Set by a thread whose next CUDA kernel must run only once.
inline thread_local bool forbids_replay = false;

}  // namespace hetscope::kernel_replay
