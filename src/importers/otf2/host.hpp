#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "importers/otf2/records.hpp"
#include "importers/otf2/regions.hpp"
#include "trace/trace.hpp"

namespace hetscope::otf2 {

/// A call that does something to a device, with what Score-P noted about it.
struct DeviceCall {
  CallId id;
  DeviceAction action;
  std::optional<OTF2_LocationRef> stream;
  std::optional<std::uint64_t> event;
  std::optional<std::uint64_t> result;
  std::optional<std::uint64_t> callsite;
};

/// Adds a process's threads to its shard, with their calls, messages, barriers and wake-ups. The first track
/// is the main thread. The device calls come back in the order in which they began.
std::vector<DeviceCall> import_host(const Definitions& definitions, std::span<Track> threads,
                                    Regions& regions, Trace& trace, Shard& shard);

}  // namespace hetscope::otf2
