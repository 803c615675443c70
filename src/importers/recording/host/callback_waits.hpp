#pragma once

#include "importers/recording/host/threads.hpp"

namespace hetscope::recording {

/// A thread that a callback of a device's runtime wakes has waited for the task that ended just before, or
/// else for the last call. JAX learns of all its results in that way.
void link_callback_waits(const AddedThreads& added, Shard& shard, Health& health);

}  // namespace hetscope::recording
