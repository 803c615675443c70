#include "analysis/efficiency/known_launches.hpp"

#include <map>

#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

using KnownLaunches = Table<TaskId, KnownLaunch>;

/// All that a trace tells of a launch before it runs.
struct Likeness {
  std::string_view kernel;
  DeviceId device;
  LaunchShape shape;
  std::uint64_t items = 0;
  std::uint64_t buffer_bytes = 0;
  std::pair<std::uint64_t, std::uint64_t> declared;

  friend auto operator<=>(const Likeness&, const Likeness&) = default;
};

/// Launches without a shape are like no other.
std::map<Likeness, std::vector<TaskId>> group_by_shape(const Trace& trace, const Shard& shard) {
  Table<TaskId, Likeness> all(shard.tasks.size());
  for (const auto& [id, shape] : shard.shapes) all[id].shape = shape;
  for (const auto& [id, items] : shard.task_items) all[id].items = items;
  for (const auto& [id, bytes] : shard.task_buffers) all[id].buffer_bytes = bytes;
  for (const auto& [id, work] : shard.task_work) all[id].declared = {work.flops, work.bytes};
  std::map<Likeness, std::vector<TaskId>> groups;
  for (const TaskId id : shard.tasks.ids()) {
    Likeness& own = all[id];
    if (own.items == 0 && own.shape == LaunchShape{}) continue;
    own.kernel = trace.paths.frame(shard.tasks[id].path).name;
    own.device = shard.tasks[id].device;
    groups[own].push_back(id);
  }
  return groups;
}

/// Each launch gets the counts of the last counted one before it, or else of the first.
void spread_counts(std::span<const TaskId> alike, KnownLaunches& known) {
  const auto counts_of = [&](TaskId id) { return known[id].counts; };
  const auto first = std::ranges::find_if(alike, counts_of);
  if (first == alike.end()) return;
  const Counts* counts = counts_of(*first);
  for (const TaskId id : alike) {
    KnownLaunch& launch = known[id];
    launch.is_inferred = launch.counts == nullptr;
    if (launch.is_inferred) launch.counts = counts;
    counts = launch.counts;
  }
}

/// Sizes alone bound no traffic: a kernel may use a part of its buffers, or use them many times.
bool explains(std::optional<Duration> one_pass, std::span<Duration> times) {
  return one_pass && *one_pass <= scaled(std::ranges::min(times), thresholds::most_streaming_share) &&
         *one_pass >= scaled(quartile(times, 2), thresholds::least_streaming_share);
}

}  // namespace

std::optional<Duration> time_of_one_pass(std::uint64_t buffer_bytes, const Device& device,
                                         const Hardware& hardware) {
  if (buffer_bytes < thresholds::least_telling_buffers || !hardware.machine) return {};
  const machine::Part* part = hardware.machine->find_device(device.name, device.is_cpu);
  const std::optional<machine::Roofline> roof =
      part != nullptr ? machine::roofline_of(*part, hardware.precision) : std::nullopt;
  if (!roof) return {};
  return machine::rounded(roof->memory_time(static_cast<double>(buffer_bytes)));
}

std::pair<std::uint64_t, Source> KnownLaunch::flops() const {
  const Counts::Figure* figure = find("flops");
  if (figure == nullptr) return {declared.value_or(Work{}).flops, Source::declared};
  return {figure->value, figure->source};
}

std::pair<std::uint64_t, Source> KnownLaunch::bytes() const {
  if (buffer_bytes > 0) return {buffer_bytes, Source::buffers};
  const Counts::Figure* figure = find("memoryBytes");
  const std::uint64_t own = declared.value_or(Work{}).bytes;
  // A simulator has no caches, so a declaration says more of the memory's traffic.
  if (figure == nullptr || (figure->source == Source::simulated && own > 0)) return {own, Source::declared};
  return {figure->value, figure->source};
}

Table<TaskId, KnownLaunch> find_known_launches(const Trace& trace, const Shard& shard,
                                               const Hardware& hardware) {
  const bool has_likes = !shard.task_counts.empty() || (!shard.task_buffers.empty() && hardware.machine);
  if (!has_likes && shard.task_work.empty()) return {};
  KnownLaunches known(shard.tasks.size());
  for (const auto& [id, work] : shard.task_work) known[id].declared = work;
  for (const auto& [id, counts] : shard.task_counts) {
    if (known[id].declared || counts.find("flops") != nullptr || counts.find("memoryBytes") != nullptr)
      known[id].counts = &counts;
  }
  if (!has_likes) return known;

  for (const auto& [likeness, alike] : group_by_shape(trace, shard)) {
    std::vector<Duration> times;
    for (const TaskId id : alike) times.push_back(shard.tasks[id].time.length());
    // Their work depends on their arguments or their data.
    if (quartile(times, 3) > scaled(quartile(times, 1), thresholds::uneven_launch_factor)) continue;
    spread_counts(alike, known);
    if (known[alike.front()].is_known() ||
        !explains(time_of_one_pass(likeness.buffer_bytes, trace.devices[likeness.device], hardware), times))
      continue;
    for (const TaskId id : alike) known[id].buffer_bytes = likeness.buffer_bytes;
  }
  return known;
}

}  // namespace hetscope
