#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "importers/correlated/host.hpp"

namespace hetscope::correlated {

/// The profiler's numbers of a device and of a stream on it.
using StreamKey = std::pair<std::int64_t, std::int64_t>;

struct Submission {
  Time time;  ///< when the launch began; never decreases along a stream
  TaskId task;
};

/// Each stream's tasks, in the order in which they ran.
using Streams = std::map<StreamKey, std::vector<Submission>>;

/// Adds the devices and their tasks to `shard`, each task joined to its launch.
Streams import_tasks(const Document& document, const Calls& calls, Trace& trace, Shard& shard);

}  // namespace hetscope::correlated
