#pragma once

#include "importers/recording/host/threads.hpp"

namespace hetscope::recording {

/// Gives a process's sampled threads their samples, their cores and their waits for those.
void add_samples(const ProcessLog& log, const AddedThreads& added, Ranges& ranges, Teams& teams, Shard& shard,
                 CallTree& paths);

}  // namespace hetscope::recording
