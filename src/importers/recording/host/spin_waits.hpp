#pragma once

#include "importers/common/polling_waits.hpp"
#include "importers/recording/host/threads.hpp"

namespace hetscope::recording {

void add_sleeps(const ProcessLog& log, const AddedThreads& added, Teams& teams, const CallTree& paths,
                Sleeps& sleeps);

/// A thread may wait for a device by spinning on a flag, which no call shows. Where its samples spin until a
/// task ends and no longer, or its sleeps stop then, this adds a call that waits for that task. It renumbers
/// the shard's calls.
void infer_spin_waits(const Sleeps& sleeps, Shard& shard, CallTree& paths, Health& health);

}  // namespace hetscope::recording
