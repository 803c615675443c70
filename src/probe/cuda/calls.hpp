#pragma once

#include "probe/cuda/cupti.hpp"

// Records the calls of CUDA's runtime and driver, from CUPTI's callbacks.

namespace hetscope::probe::cuda {

void on_call(void* unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
/// Only those that mean something: the rest are many and short.
void enable_calls(CUpti_SubscriberHandle subscriber);

}  // namespace hetscope::probe::cuda
