#pragma once

#include "importers/recording/host/threads.hpp"

// What the ranges that PyTorch marks for profilers say of a training run.

namespace hetscope::recording {

void add_gloo_collectives(std::span<const CallId> calls, const CallTree& paths, Shard& shard);

/// Gloo runs each collective on a thread of its own. This puts it below the code that waits for it. Needs the
/// shard's wake-ups.
void place_gloo_collectives(CallTree& paths, Shard& shard);

/// Unless the program marks its steps, each lasts from one end of the optimiser's step to the next. Needs the
/// threads' ranges and samples.
void add_training_steps(const AddedThreads& added, const CallTree& paths, Shard& shard);

}  // namespace hetscope::recording
