#pragma once

#include "kernel_replay/cuda/driver.hpp"

// CUPTI's manual allows a callback only to wait for the device, and warns that other calls may hang.
// Profilers make them all the same. A hang would come from a lock that the driver holds meanwhile, so another
// thread tries once whether it can give the device work; that thread alone would be stuck, until the callback
// ends.

namespace hetscope::kernel_replay::cuda {

/// Set on that thread, and within a callback. CUPTI calls back for our calls too, and gives them the
/// correlation id of the program's call around them.
inline thread_local bool makes_own_calls = false;

/// To be asked from a callback, while no stream is being captured.
bool is_free_in_callbacks(CUcontext context);

}  // namespace hetscope::kernel_replay::cuda
