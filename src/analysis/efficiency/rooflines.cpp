#include "analysis/efficiency/rooflines.hpp"

#include <map>
#include <set>

#include "analysis/efficiency/known_launches.hpp"
#include "analysis/graph/replay.hpp"
#include "analysis/profile/anti_patterns.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

using machine::rounded;

/// A mean over launches, by their times.
struct Mean {
  Duration sum{};  ///< of the times, each scaled by its figure
  Duration weight{};

  HETSCOPE_FIELDS(Mean, sum, weight)
};

struct Launches {
  std::uint64_t count = 0;
  std::uint64_t inferred = 0;
  Duration time{};
  Duration startup{};
  Duration shutdown{};
  Work work;
  std::uint64_t double_flops = 0;
  std::set<DeviceId> devices;
  std::map<PathId, Duration> known_times;
  std::array<Mean, anti_patterns.size()> shares;

  void add(const Task& task, const KnownLaunch& known, Interval steady) {
    ++count;
    inferred += known.is_inferred ? 1 : 0;
    if (task.time.end <= steady.begin) startup += task.time.length();
    if (task.time.begin >= steady.end) shutdown += task.time.length();
    time += task.time.length();
    work += {known.flops().first, known.bytes().first};
    known_times[task.path] += task.time.length();
    if (const Counts::Figure* figure = known.find("flopsDouble"))
      double_flops += static_cast<std::uint64_t>(figure->value);
    else if (task.has_only_doubles)
      double_flops += known.flops().first;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const Counts::Figure* figure = known.find(anti_patterns.at(i).metric);
      // A kernel without loads has a coalescing of zero.
      if (figure != nullptr && figure->value > 0)
        add_to(shares.at(i),
               {scaled(task.time.length(), std::min(figure->value, 100.0)), task.time.length()});
    }
  }
  HETSCOPE_FIELDS(Launches, count, inferred, time, startup, shutdown, work, double_flops, devices,
                  known_times, shares)
};

/// One kernel on one kind of device, over all its callers.
struct Group : Launches {
  KernelRoofline kernel;
};

std::vector<Group> group_launches(const TraceIndex& run, const SteadyState& steady,
                                  const Hardware& hardware) {
  const Trace& trace = run.trace;
  const auto& parts = steady.time.parts();
  const Interval steady_span = parts.empty() ? run.window : parts.front().hull(parts.back());
  std::map<std::tuple<std::string, std::string, Source, Source>, Launches> groups;
  for (const Shard& shard : trace.shards) {
    const Table<TaskId, KnownLaunch> all = find_known_launches(trace, shard, hardware);
    for (const TaskId id : all.ids()) {
      const KnownLaunch& known = all[id];
      if (!known.is_known()) continue;
      const Task& task = shard.tasks[id];
      const Device& device = trace.devices[task.device];
      Launches& launches = groups[{trace.paths.frame(task.path).name, device.name, known.flops().second,
                                   known.bytes().second}];
      launches.devices.insert(task.device);
      launches.add(task, known, steady_span);
    }
  }
  run.group.sum(groups);
  std::vector<Group> all;
  for (const auto& [key, launches] : groups) {
    const auto& [name, device, flops_source, bytes_source] = key;
    const PathId path = std::ranges::max_element(launches.known_times, {}, [](const auto& entry) {
                          return entry.second;
                        })->first;
    all.push_back({launches,
                   {.path = path,
                    .device = device,
                    .launches = launches.count,
                    .time = launches.time,
                    .work = launches.work,
                    .flops_source = flops_source,
                    .bytes_source = bytes_source,
                    .inferred_launches = launches.inferred,
                    .startup = launches.startup,
                    .shutdown = launches.shutdown}});
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Group& group) { return group.kernel.time; });
  return all;
}

/// FLOPs in FP64 have that peak, and the others FP32's. The roof that is shown is the one that costs more.
void place_under_roof(const Trace& trace, const Hardware& hardware, Group& group) {
  const machine::Part part = hardware.part_of(trace.devices[*group.devices.begin()]);
  KernelRoofline& kernel = group.kernel;
  kernel.roof = machine::roofline_of(part, hardware.precision);
  if (!kernel.roof) return;
  const auto doubles = hardware.precision ? std::nullopt : machine::roofline_of(part, machine::Figure::fp64);
  const std::uint64_t double_flops = doubles ? std::min(group.double_flops, kernel.work.flops) : 0;
  kernel.compute_time =
      rounded(kernel.roof->compute_time(static_cast<double>(kernel.work.flops - double_flops)));
  if (doubles) {
    const Duration in_doubles = rounded(doubles->compute_time(static_cast<double>(double_flops)));
    if (in_doubles > kernel.compute_time) kernel.roof = doubles;
    kernel.compute_time += in_doubles;
  }
  kernel.memory_time = rounded(kernel.roof->memory_time(static_cast<double>(kernel.work.bytes)));
}

void name_causes(Group& group) {
  KernelRoofline& kernel = group.kernel;
  if (kernel.roof && ratio(kernel.least_time(), kernel.time) >= thresholds::well_used) return;
  for (std::size_t i = 0; i < anti_patterns.size(); ++i) {
    const auto [sum, weight] = group.shares.at(i);
    if (weight > Duration{} && ratio(sum, weight) < anti_patterns.at(i).threshold)
      kernel.causes.emplace_back(&anti_patterns.at(i), ratio(sum, weight));
  }
}

/// As if each of its known launches came down to the roof.
Change closing_the_gap(const Group& group, const Table<PathId, Duration>& kernel_times) {
  const double share = ratio(group.kernel.remainder(), group.kernel.time);
  Change change;
  for (const auto& [path, time] : group.known_times)
    change.cuts.push_back({path, Activity::kernel, share * ratio(time, kernel_times[path])});
  return change;
}

}  // namespace

std::vector<KernelRoofline> find_rooflines(const TraceIndex& run, const Graph& graph,
                                           const SteadyState& steady, const Hardware& hardware) {
  std::vector<Group> groups = group_launches(run, steady, hardware);
  if (!groups.empty()) {
    Table<PathId, Duration> kernel_times(run.trace.paths.size());
    for (const Shard& shard : run.trace.shards) {
      for (const Task& task : shard.tasks) kernel_times[task.path] += task.time.length();
    }
    run.group.sum(kernel_times);
    std::vector<Change> changes;
    std::vector<KernelRoofline*> priced;
    for (std::size_t index = 0; Group & group : groups) {
      place_under_roof(run.trace, hardware, group);
      if (index++ >= thresholds::most_priced || !group.kernel.is_under_roof()) continue;
      changes.push_back(closing_the_gap(group, kernel_times));
      priced.push_back(&group.kernel);
    }
    for (auto kernel = priced.begin();
         const Replayed& own : replay(graph, run.trace.paths, changes, ReplayScope::steady_state))
      (*kernel++)->saving = std::clamp(own.saving, Duration{}, steady.time.length());
  }
  std::vector<KernelRoofline> kernels;
  for (Group& group : groups) {
    name_causes(group);
    kernels.push_back(std::move(group.kernel));
  }
  std::ranges::stable_sort(kernels, std::greater{}, &KernelRoofline::saving);
  return kernels;
}

}  // namespace hetscope
