#include "analysis/findings/unprofiled.hpp"

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

Duration most_cost_in(const Slice& slice) {
  return scaled(slice.time.length(), thresholds::most_profiler_share);
}

/// The cost of each slice that is long enough to hold it, if all together hold `total`.
Duration cost_per_slice(const Timeline& timeline, Duration total) {
  constexpr Duration step{50};
  std::vector<std::int64_t> ending(1000);  // the slices that can hold so many steps, and no more
  for (const Slice& slice : timeline)
    ++ending[std::min(static_cast<std::size_t>(most_cost_in(slice) / step), ending.size() - 1)];
  std::int64_t longer = std::ssize(timeline);
  Duration each{};
  for (const std::int64_t count : ending) {
    longer -= count;
    if (longer == 0 || longer * step >= total) return longer == 0 ? each : each + total / longer;
    total -= longer * step;
    each += step;
  }
  return each;
}

/// Each of a thread's launch calls bears an equal part.
void add_timing_costs(const Shard& shard, const SteadyState& steady, Table<PathId, Duration>& costs) {
  if (std::ranges::all_of(shard.threads, [](const Thread& own) { return own.timing_cost == Duration{}; }))
    return;
  Table<ThreadId, Duration::rep> launches(shard.threads.size());
  for (const Call& call : shard.calls) launches[call.thread] += call.meaning == Meaning::launch ? 1 : 0;
  for (const Call& call : shard.calls) {
    if (call.meaning == Meaning::launch && steady.time.overlap(call.time) > Duration{})
      costs[call.path] += shard.threads[call.thread].timing_cost / launches[call.thread];
  }
}

}  // namespace

Change without_profiler(const TraceIndex& run, const Graph& graph, const SteadyState& steady) {
  const std::size_t paths = run.trace.paths.size();
  Table<PathId, Duration> costs(paths);
  for (const Rank& rank : run.ranks) {
    add_timing_costs(*rank.shard, steady, costs);
    for (const ThreadId thread : rank.shard->threads.ids()) {
      const Duration total = rank.shard->threads[thread].profiler_cost;
      if (total == Duration{}) continue;
      const Duration each = cost_per_slice(rank.timelines[thread], total);
      for (const Interval part : steady.time.parts()) {
        for (const Slice& slice : slices_in(rank.timelines[thread], part))
          costs[slice.path] += std::min(each, most_cost_in(slice));
      }
    }
  }
  Table<PathId, Duration> times(paths);
  graph.visit_pieces([&](const Piece& piece) {
    if (piece.is_steady && piece.activity == Activity::host) times[piece.path] += piece.time.length();
  });
  run.group.sum(costs, times);

  Change change;
  for (const PathId path : times.ids()) {
    const double share = run.named.is_profiler(run.trace.paths, path)
                             ? 1
                             : std::min(ratio(costs[path], times[path]), thresholds::most_profiler_share);
    if (times[path] > Duration{} && share > 0) change.cuts.push_back({path, Activity::host, share});
  }
  return change;
}

}  // namespace hetscope
