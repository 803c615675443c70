#include "analysis/index/first_uses.hpp"

#include <unordered_map>

#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"
#include "base/statistics.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// One kernel's launches, or one function's calls.
struct Uses {
  ThreadId thread;
  Interval first;
  Duration first_cost{};
  bool needs_later = false;  ///< to tell that the first is an exception
  std::vector<Duration> later_costs;

  [[nodiscard]] bool needs_more() const {
    return first_cost >= thresholds::least_first_use && later_costs.size() < thresholds::telling_uses;
  }
  [[nodiscard]] bool begins_slowly() {
    if (first_cost < thresholds::least_first_use) return false;
    return later_costs.empty() ? !needs_later
                               : first_cost > thresholds::first_use_factor * quartile(later_costs, 3);
  }
};

bool lies_below(const CallTree& paths, PathId path, PathId caller) {
  while (paths.depth(path) > paths.depth(caller)) path = paths.parent(path);
  return path == caller;
}

/// The call, with what its operator did since it began, or since its launch before.
Interval with_operator(const Timeline& timeline, const CallTree& paths, const Call& call, Time last_launch) {
  const PathId caller = paths.parent(call.path);
  Interval time = call.time;
  if (!paths.frame(caller).name.starts_with(frame_names::operator_prefix)) return time;
  for (const Slice& slice : slices_in(timeline, {last_launch, time.begin}) | std::views::reverse) {
    if (slice.time.end < time.begin || !lies_below(paths, slice.path, caller)) break;
    time.begin = std::max(slice.time.begin, last_launch);
  }
  return time;
}

bool may_set_up(Meaning meaning) {
  return meaning == Meaning::allocate || meaning == Meaning::free || meaning == Meaning::build ||
         meaning == Meaning::other;
}

/// For each call, the first kernel or fill that it launches.
Table<CallId, PathId> find_kernels(const Shard& shard) {
  Table<CallId, PathId> kernels(shard.calls.size());
  for (const Task& task : shard.tasks) {
    if (task.launch && task.kind != TaskKind::copy && !kernels[task.launch]) kernels[task.launch] = task.path;
  }
  return kernels;
}

std::vector<Uses> gather_uses(const Rank& rank, const CallTree& paths) {
  const Shard& shard = *rank.shard;
  const Table<CallId, PathId> kernels = find_kernels(shard);
  std::vector<CallId> calls;
  for (const CallId id : shard.calls.ids()) calls.push_back(id);
  sort_runs(calls, {}, [&](CallId id) { return shard.calls[id].time.begin; });

  std::vector<Uses> all;
  std::unordered_map<const Frame*, std::size_t> places;
  Table<ThreadId, std::optional<Time>> last_launches(shard.threads.size());
  bool has_launched = false;
  for (const CallId id : calls) {
    const Call& call = shard.calls[id];
    const PathId kernel = kernels[id];
    const Time last_launch = last_launches[call.thread].value_or(shard.threads[call.thread].life.begin);
    if (call.meaning == Meaning::launch) {
      last_launches[call.thread] = call.time.end;
      has_launched = true;
    }
    if (!kernel && !may_set_up(call.meaning)) continue;

    const auto [place, is_first] = places.try_emplace(&paths.frame(kernel ? kernel : call.path), all.size());
    if (!is_first && !all[place->second].needs_more()) continue;
    const Interval time =
        kernel ? with_operator(rank.timelines[call.thread], paths, call, last_launch) : call.time;
    const Duration cost = time.length() - rank.waiting[call.thread].overlap(time);
    if (is_first) {
      all.push_back({call.thread, time, cost, !kernel && has_launched});
    } else {
      all[place->second].later_costs.push_back(cost);
    }
  }
  return all;
}

void add_drivers_set_up(const Rank& rank, const CallTree& paths,
                        Table<ThreadId, std::vector<Interval>>& times) {
  using namespace frame_names;
  Table<PathId, bool> is_set_up;
  for (const PathId path : paths.ids()) {
    const std::string& name = paths.frame(path).name;
    is_set_up.add(name == starting_cuda || name == loading_kernels || name == compiling_ptx);
  }
  if (std::ranges::count(is_set_up, true) == 0) return;
  for (const ThreadId thread : rank.timelines.ids()) {
    for (const Slice& slice : rank.timelines[thread]) {
      if (is_set_up[slice.path]) times[thread].push_back(slice.time);
    }
  }
}

}  // namespace

Table<ThreadId, IntervalSet> find_first_uses(const Rank& rank, const CallTree& paths) {
  Table<ThreadId, std::vector<Interval>> times(rank.shard->threads.size());
  for (Uses& uses : gather_uses(rank, paths)) {
    if (uses.begins_slowly()) times[uses.thread].push_back(uses.first);
  }
  add_drivers_set_up(rank, paths, times);
  Table<ThreadId, IntervalSet> first_uses;
  for (std::vector<Interval>& own : times) first_uses.add(IntervalSet{std::move(own)});
  return first_uses;
}

}  // namespace hetscope
