#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "importers/otf2/host.hpp"

namespace hetscope::otf2 {

struct StreamTask {
  TaskId id;
  FrameId frame;
  std::optional<std::uint64_t> callsite;
};

/// Each stream's tasks, in the order in which they ran.
using Streams = std::map<OTF2_LocationRef, std::vector<StreamTask>>;

/// Adds a process's devices and tasks to its shard, without launches and paths so far.
Streams import_tasks(std::span<const Track> tracks, Regions& regions, Trace& trace, Shard& shard);

/// OTF2 does not say which call started a task. Finds that out from streams, call sites, order and times.
void pair_launches(const Streams& streams, std::span<const DeviceCall> calls, Trace& trace, Shard& shard);

/// Adds stream order, events and what each blocking call awaits.
void import_dependencies(const Streams& streams, std::span<const DeviceCall> calls, Health& health,
                         Shard& shard);

}  // namespace hetscope::otf2
