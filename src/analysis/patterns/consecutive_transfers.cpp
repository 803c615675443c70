#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "analysis/patterns/patterns.hpp"

namespace hetscope::patterns {
namespace {

/// Up to this size a copy takes about as long as an empty one, on any bus.
constexpr std::uint64_t small_copy_bytes = 16384;

Duration median(std::vector<Duration> times) {
  const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

/// Where the line through the typical times of the smallest and the largest copies meets size zero.
std::optional<Duration> fit_fixed_cost(const std::map<std::uint64_t, std::vector<Duration>>& times_by_size) {
  const auto small = static_cast<double>(times_by_size.begin()->first);
  const auto large = static_cast<double>(times_by_size.rbegin()->first);
  const Duration small_time = median(times_by_size.begin()->second);
  if (large <= 2 * small) return small <= small_copy_bytes ? std::optional{small_time} : std::nullopt;
  const auto rise = static_cast<double>((median(times_by_size.rbegin()->second) - small_time).count());
  return std::clamp(small_time - Duration{std::llround(rise * small / (large - small))}, Duration{},
                    small_time);
}

std::map<Direction, std::optional<Duration>> fit_fixed_costs(const DeviceLoad& device) {
  std::map<Direction, std::map<std::uint64_t, std::vector<Duration>>> times;
  for (const TaskRef& task : device.tasks) {
    const std::optional<std::uint64_t> bytes = task->bytes;
    if (task->kind == TaskKind::copy && bytes) times[task->direction][*bytes].push_back(task->time.length());
  }
  std::map<Direction, std::optional<Duration>> costs;
  for (const auto& [direction, by_size] : times) costs[direction] = fit_fixed_cost(by_size);
  return costs;
}

}  // namespace

/// Each copy that follows another on its device, with no overlap and no kernel during or between them;
/// the fixed cost of one copy, which merging them would spare.
Ledger consecutive_transfers(const Run& run, Health& health) {
  Ledger ledger;
  for (const DeviceLoad& device : run.devices) {
    auto fixed_costs = fit_fixed_costs(device);
    std::optional<Interval> previous;
    for (const TaskRef& task : device.tasks) {
      if (task->kind == TaskKind::kernel) previous.reset();
      if (task->kind != TaskKind::copy) continue;
      if (previous && previous->end <= task->time.begin &&
          device.compute.overlap(previous->hull(task->time)) == Duration{}) {
        const std::optional<Duration> fixed = fixed_costs[task->direction];
        if (!fixed) health.count(Anomaly::unpriced_transfer);
        ledger.book(task->path, {.time = std::min(fixed.value_or(Duration{}), task->time.length()),
                                 .count = 1,
                                 .bytes = task->bytes.value_or(0)});
      }
      previous = task->time;
    }
  }
  return ledger;
}

}  // namespace hetscope::patterns
