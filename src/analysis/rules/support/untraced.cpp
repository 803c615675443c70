#include "analysis/rules/support/untraced.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/thresholds.hpp"
#include "base/sorted_map.hpp"

namespace hetscope::rules {
namespace {

using Successors = std::map<PathId, Cost>;

/// A thread's, by the begins of their launches.
using Kernels = SortedMap<Time, PathId>;

Table<ThreadId, Kernels> kernels_of(const Shard& shard) {
  Table<ThreadId, std::vector<Kernels::Entry>> entries(shard.threads.size());
  for (const Task& task : shard.tasks) {
    if (!task.launch || !task.computes()) continue;
    const Call& launch = shard.calls[task.launch];
    entries[launch.thread].emplace_back(launch.time.begin, task.path);
  }
  Table<ThreadId, Kernels> kernels;
  for (std::vector<Kernels::Entry>& own : entries) {
    // A launch's first kernel stands for it.
    sort_runs(own, {}, &Kernels::Entry::first);
    own.erase(std::ranges::unique(own, {}, &Kernels::Entry::first).begin(), own.end());
    kernels.add(Kernels{std::move(own)});
  }
  return kernels;
}

void add_successors(const Evidence& evidence, const Rank& rank, ThreadId thread, const Kernels& kernels,
                    PathId path, Successors& successors) {
  const Timeline& timeline = rank.timelines[thread];
  for (std::size_t i = 1; i < timeline.size(); ++i) {
    const Slice& before = timeline[i - 1];
    const Slice& next = timeline[i];
    const bool is_gap = path == evidence.named.unexplained;
    if (!is_gap && before.path != path) continue;
    const Interval time = is_gap ? Interval{before.time.end, next.time.begin} : before.time;
    const Duration work = evidence.steady.time.overlap(time) - rank.waiting[thread].overlap(time);
    if (work <= Duration{}) continue;
    const PathId* const kernel = kernels.find(next.time.begin);
    successors[kernel == nullptr ? next.path : *kernel] += {.time = work, .count = 1};
  }
}

}  // namespace

std::string locate_untraced(const Evidence& evidence, const Exchanges& exchanges, PathId path) {
  Successors successors;
  for (const Rank& rank : evidence.ranks) {
    // Without tasks, nothing tells the thread that sets the pace from its helpers.
    if (rank.shard->tasks.empty() && rank.drivers.size() > 1) continue;
    const Table<ThreadId, Kernels> kernels = kernels_of(*rank.shard);
    for (const ThreadId thread : rank.drivers)
      add_successors(evidence, rank, thread, kernels[thread], path, successors);
  }
  exchanges.sum(successors);

  Duration sum{};
  std::map<std::string, Duration> by_name;
  for (const auto& [next, cost] : successors) {
    const Frame& frame = evidence.paths.frame(next);
    const bool is_kernel = evidence.report.kernel_profile.contains(next);
    // Where the function itself ends next, nothing inside it tells the place.
    if (evidence.paths.depth(next) > evidence.paths.depth(path) || path == evidence.named.unexplained)
      by_name[(is_kernel ? "the launch of " : "") + short_name(frame.name)] += cost.time;
    sum += cost.time;
  }
  const auto most = std::ranges::max_element(by_name, {}, [](const auto& entry) { return entry.second; });
  if (most == by_name.end() || ratio(most->second, sum) < thresholds::telling_share) return "";
  return fmt::format(" Of that, {} comes just before {}.", format_share(most->second, sum), most->first);
}

}  // namespace hetscope::rules
