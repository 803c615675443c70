#include "analysis/steady/launch_sequence.hpp"

#include <set>

#include "analysis/index/named_paths.hpp"
#include "analysis/steady/script.hpp"
#include "base/sort_runs.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// While a main thread compiles, the compiler may try out kernels by the thousand, as XLA does.
IntervalSet times_of_compiling(const Rank& rank, const CallTree& paths) {
  Table<PathId, bool> compiles;
  for (const PathId path : paths.ids()) compiles.add(paths.frame(path).name == frame_names::compiler);
  if (std::ranges::count(compiles, true) == 0) return {};
  compiles = with_callees(paths, std::move(compiles));
  std::vector<Interval> times;
  for (const ThreadId thread : rank.drivers) {
    if (!rank.shard->threads[thread].is_main) continue;
    for (const Slice& slice : rank.timelines[thread]) {
      if (compiles[slice.path]) times.push_back(slice.time);
    }
  }
  return IntervalSet{std::move(times)};
}

std::vector<Launch> launches_of_tasks(const Rank& rank, const CallTree& paths) {
  const Shard& shard = *rank.shard;
  std::vector<Launch> launches;
  launches.reserve(shard.tasks.size());
  Table<CallId, Id<Launch>> places(shard.calls.size());
  const bool has_launches =
      std::ranges::any_of(shard.tasks, [](const Task& task) { return bool{task.launch}; });
  for (const Task& task : shard.tasks) {
    if (!task.is_work() || task.is_migration() || (has_launches && !task.launch)) continue;
    if (!has_launches) {
      launches.push_back({task.time, {}, task.path});
    } else if (!places[task.launch]) {
      places[task.launch] = Id<Launch>{launches.size()};
      launches.push_back({shard.calls[task.launch].time, shard.calls[task.launch].thread, task.path});
    }
    Launch& launch = has_launches ? launches[places[task.launch].index()] : launches.back();
    launch.has_kernel |= task.computes();
    launch.reads_back |= task.direction == Direction::to_host;
    if (task.computes()) launch.kernel_time += task.time.length();
    launch.tasks = launch.tasks.hull(task.time);
  }
  const IntervalSet compiling = times_of_compiling(rank, paths);
  std::erase_if(launches, [&](const Launch& launch) { return compiling.overlap(launch.time) > Duration{}; });
  return launches;
}

std::vector<Launch> calls_to_peers(const Rank& rank, const CallTree& paths) {
  const Shard& shard = *rank.shard;
  // Two of them only start and end MPI.
  const bool communicates = std::ranges::count(shard.calls, Meaning::communicate, &Call::meaning) > 2;
  // Programs run helpers and read their output as they start, which is no main loop.
  std::set<PathId> for_processes;
  for (const Wakeup& wakeup : shard.wakeups) {
    const Call& call = shard.calls[wakeup.call];
    if (shard.threads[wakeup.by].process != shard.threads[call.thread].process)
      for_processes.insert(call.path);
  }
  std::vector<Launch> calls;
  calls.reserve(shard.calls.size());
  for (const Call& call : shard.calls) {
    // Nor are Python's turns at the GIL.
    if (for_processes.contains(call.path) || paths.frame(call.path).name == frame_names::gil) continue;
    const bool counts = communicates ? call.meaning == Meaning::communicate : !call.is_device_api();
    if (counts && rank.drives(call.thread) && !is_python_start_up(paths, call.path))
      calls.push_back({call.time, call.thread, call.path});
  }
  return calls;
}

}  // namespace

std::vector<Launch> launch_sequence(const Rank& rank, const CallTree& paths) {
  std::vector<Launch> sequence =
      rank.shard->tasks.empty() ? calls_to_peers(rank, paths) : launches_of_tasks(rank, paths);
  sort_runs(sequence, {}, [](const Launch& launch) { return launch.time.begin; });
  Time done = Time::min();
  for (Launch& launch : sequence) launch.done = done = std::max({done, launch.time.end, launch.tasks.end});
  return sequence;
}

Duration first_use_time(const Rank& rank, Interval time) {
  Duration sum{};
  for (const ThreadId thread : rank.drivers) sum += rank.first_uses[thread].overlap(time);
  return std::min(sum, time.length());
}

}  // namespace hetscope
