#include "analysis/index/possible_spins.hpp"

#include <map>

#include "analysis/thresholds.hpp"
#include "trace/operator_paths.hpp"

namespace hetscope {
namespace {

/// Since when the thread has been in the code that it runs at `time.end`, as far as the trace tells code
/// apart.
Time silent_since(const Timeline& timeline, const CallTree& paths, Interval time) {
  const std::span<const Slice> slices = slices_in(timeline, time);
  if (slices.empty()) return time.begin;
  const Slice& last = slices.back();
  if (last.time.end < time.end) return last.time.end;
  if (last.state != ThreadState::running || !is_user_code(paths.frame(last.path).origin) ||
      operator_on(paths, last.path))
    return time.end;
  const auto other = std::ranges::find_if(slices | std::views::reverse, [&](const Slice& slice) {
    return paths.frame(slice.path).function() != paths.frame(last.path).function();
  });
  return other == slices.rend() ? time.begin : other.base()->time.begin;
}

/// For each launch of a thread, the task that ends last.
Table<ThreadId, std::vector<TaskId>> last_tasks_of_launches(const Shard& shard) {
  Table<CallId, TaskId> last(shard.calls.size());
  for (const TaskId id : shard.tasks.ids()) {
    const Task& task = shard.tasks[id];
    if (!task.launch || !task.is_work() || task.is_migration()) continue;
    TaskId& own = last[task.launch];
    if (!own || shard.tasks[own].time.end < task.time.end) own = id;
  }
  Table<ThreadId, std::vector<TaskId>> tasks(shard.threads.size());
  for (const CallId call : last.ids()) {
    if (last[call]) tasks[shard.calls[call].thread].push_back(last[call]);
  }
  return tasks;
}

/// The launches of one kernel or copy.
struct LaunchSite {
  std::size_t launches = 0;
  std::vector<Doubt> spins;
};

}  // namespace

std::vector<Doubt> find_possible_spins(const TraceIndex& run, const Rank& rank) {
  const Shard& shard = *rank.shard;
  // A recording shows a spin's instructions.
  if (run.trace.own_cost > Duration{}) return {};
  std::map<PathId, LaunchSite> sites;
  const Table<ThreadId, std::vector<TaskId>> launched = last_tasks_of_launches(shard);
  for (const ThreadId thread : launched.ids()) {
    for (Time next = shard.threads[thread].life.end;
         const TaskId id : launched[thread] | std::views::reverse) {
      const Task& task = shard.tasks[id];
      const Interval launch = shard.calls[task.launch].time;
      LaunchSite& site = sites[task.path];
      ++site.launches;
      if (std::exchange(next, launch.begin) <= task.time.end) continue;
      const Interval time{silent_since(rank.timelines[thread], run.trace.paths, {launch.end, task.time.end}),
                          task.time.end};
      if (time.length() >= thresholds::shortest_possible_spin && rank.waiting[thread].parts_in(time).empty())
        site.spins.push_back({Assumption::host_spins, time, task.launch, id});
    }
  }
  // A thread that spins at a place never goes on before the task there has ended.
  std::vector<Doubt> spins;
  for (const LaunchSite& site : sites | std::views::values) {
    if (static_cast<double>(site.spins.size()) >= thresholds::most_of * static_cast<double>(site.launches))
      std::ranges::copy(site.spins, std::back_inserter(spins));
  }
  return spins;
}

}  // namespace hetscope
