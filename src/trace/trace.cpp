#include "trace/trace.hpp"

#include <algorithm>
#include <utility>

namespace hetscope {

TaskId Shard::add_marker(Time at, std::span<const TaskId> before) {
  for (const TaskId task : before) {
    if (task) at = std::max(at, tasks[task].time.end);
  }
  const TaskId marker = tasks.add({.time = {at, at}, .kind = TaskKind::marker});
  for (const TaskId task : before) needs.add(marker, task);
  return marker;
}

DeviceId Trace::add_device(Shard& shard, Device device) {
  const auto same = device.identity.empty() ? devices.end()
                                            : std::ranges::find(devices, device.identity, &Device::identity);
  const DeviceId id = same == devices.end() ? devices.add(std::move(device))
                                            : DeviceId{static_cast<std::size_t>(same - devices.begin())};
  if (std::ranges::find(shard.devices, id) == shard.devices.end()) shard.devices.push_back(id);
  return id;
}

}  // namespace hetscope
