#pragma once

#include "trace/trace.hpp"

namespace hetscope::correlated {

/// A thread may wait for a device by spinning on a flag, which no call shows. Where its silences at one place
/// keep ending with a task, however long that takes, this adds calls that wait for those tasks. It renumbers
/// the shard's calls.
void infer_spin_waits(Shard& shard, CallTree& paths, Health& health);

}  // namespace hetscope::correlated
