#include "output/export/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hetscope {
namespace {

/// Makes a bar of each span. A frame that is only known from call paths gets one that lasts for as long as
/// spans and sampled time inside it follow each other without a gap.
class Stacker {
 public:
  Stacker(const CallTree& paths, const Thread& thread) : paths_(paths) {
    for (const Span& range : thread.ranges)
      range_begins_.emplace(range.time.begin, paths.frame(range.path).name);
  }

  Bar& add(Span span, bool is_exact) {
    callers_.resize(paths_.depth(span.path));
    for (PathId path = span.path; path != CallTree::root; path = paths_.parent(path))
      callers_[paths_.depth(path) - 1] = path;
    // Each span is a visit of its own, even of the function that was visited just before.
    const std::size_t shareable = callers_.size() - (is_exact ? 1 : 0);

    std::size_t kept = open_.size();
    while (kept > 0 && !encloses(open_[kept - 1], span)) --kept;
    if (kept > 0) span.time.end = std::min(span.time.end, bars_[open_[kept - 1].bar].time.end);
    for (; kept < open_.size() && goes_on(open_[kept], span.time.begin, shareable); ++kept) {
      Bar& bar = bars_[open_[kept].bar];
      bar.path = callers_[paths_.depth(bar.path) - 1];
      bar.time.end = std::max(bar.time.end, span.time.end);
    }
    for (; open_.size() > kept; open_.pop_back()) {
      Time& end = bars_[open_.back().bar].time.end;
      end = std::min(end, span.time.begin);
    }

    const PathId shared =
        kept == 0 ? CallTree::root : paths_.common_caller(bars_[open_.back().bar].path, span.path);
    for (std::size_t depth = std::min<std::size_t>(paths_.depth(shared), shareable); depth < callers_.size();
         ++depth) {
      open_.push_back({bars_.size(), depth == shareable});
      bars_.push_back({span.time, callers_[depth], static_cast<std::uint32_t>(open_.size() - 1)});
    }
    return bars_.back();
  }

  std::vector<Bar> finish() && { return std::move(bars_); }

 private:
  struct Open {
    std::size_t bar;
    bool is_exact;
  };

  [[nodiscard]] bool is_among_callers(PathId path, std::size_t count) const {
    const std::uint32_t depth = paths_.depth(path);
    return depth <= count && paths_.common_caller(path, callers_[depth - 1]) == path;
  }

  [[nodiscard]] bool encloses(Open open, const Span& span) const {
    const Bar& bar = bars_[open.bar];
    // Only its path tells whether an instant at the very end is inside.
    return open.is_exact &&
           (span.time.begin < bar.time.end ||
            (span.time.end == bar.time.end && is_among_callers(bar.path, callers_.size() - 1)));
  }

  [[nodiscard]] bool goes_on(Open open, Time now, std::size_t shareable) const {
    const Bar& bar = bars_[open.bar];
    return !open.is_exact && bar.time.end >= now && is_among_callers(bar.path, shareable) &&
           (bar.time.begin == now || !range_begins_.contains({now, paths_.frame(bar.path).name}));
  }

  const CallTree& paths_;
  std::set<std::pair<Time, std::string_view>> range_begins_;
  std::vector<PathId> callers_;  // of the span being added, from the outermost to itself
  std::vector<Open> open_;
  std::vector<Bar> bars_;
};

/// `calls` are the thread's, in order.
std::vector<Bar> bars_of_thread(const BlameTimeline& timeline, const Rank& rank, ThreadId id,
                                std::span<const CallId> calls) {
  const Shard& shard = *rank.shard;
  std::map<PathId, std::vector<CallId>> coming_calls;  // the next is last
  for (const CallId call : calls | std::views::reverse) coming_calls[shard.calls[call].path].push_back(call);

  Stacker stacker{timeline.run.trace.paths, shard.threads[id]};
  auto slice = rank.timelines[id].begin();
  const auto add_samples_before = [&](Time time) {
    for (; slice != rank.timelines[id].end() && slice->time.begin < time; ++slice) {
      if (slice->is_sampled && slice->path != CallTree::root && timeline.covers(slice->time))
        stacker.add({slice->time, slice->path}, false);
    }
  };
  for (const Span& span : shard.threads[id].spans) {
    if (span.path == CallTree::root || !timeline.covers(span.time)) continue;
    add_samples_before(span.time.begin);
    Bar& bar = stacker.add(span, true);
    std::vector<CallId>& coming = coming_calls[span.path];
    if (coming.empty() || shard.calls[coming.back()].time.begin > span.time.begin) continue;
    bar.call = coming.back();
    coming.pop_back();
  }
  add_samples_before(Time::max());
  return std::move(stacker).finish();
}

}  // namespace

Layout::Layout(const BlameTimeline& blame_timeline) : begin_(blame_timeline.run.window.begin) {
  for (const Rank& rank : blame_timeline.run.ranks) {
    const Shard& shard = *rank.shard;
    Table<ThreadId, std::vector<CallId>> calls(shard.threads.size());
    for (const CallId call : shard.calls.ids()) {
      if (blame_timeline.covers(shard.calls[call].time)) calls[shard.calls[call].thread].push_back(call);
    }
    ranks_.push_back({.tasks = Table<TaskId, RowId>(shard.tasks.size())});
    for (const ThreadId id : shard.threads.ids()) {
      const Thread& thread = shard.threads[id];
      ranks_.back().threads.add(
          rows_.add({.name = fmt::format("{}thread {}", thread.is_main ? "main " : "", thread.os_id),
                     .rank = rank.index,
                     .thread = id,
                     .bars = bars_of_thread(blame_timeline, rank, id, calls[id])}));
    }
    add_streams(blame_timeline, rank);
  }
  for (const Row& row : rows_) {
    if (!row.bars.empty()) begin_ = std::min(begin_, row.bars.front().time.begin);
  }
  if (!blame_timeline.waits.empty()) begin_ = std::min(begin_, blame_timeline.waits.front().time.begin);
  if (!blame_timeline.blame.empty()) begin_ = std::min(begin_, blame_timeline.blame.front().time.begin);
}

void Layout::add_streams(const BlameTimeline& blame_timeline, const Rank& rank) {
  const Shard& shard = *rank.shard;
  std::map<DeviceId, std::map<std::uint32_t, std::vector<TaskId>>> devices;
  for (const TaskId id : shard.tasks.ids()) {
    if (const Task& task = shard.tasks[id]; task.is_work() && blame_timeline.covers(task.time))
      devices[task.device][task.stream].push_back(id);
  }
  for (const DeviceId device : shard.devices) {
    if (!devices.contains(device)) rows_.add({.name = "no tasks", .rank = rank.index, .device = device});
    for (auto& [stream, tasks] : devices[device]) {
      std::ranges::stable_sort(tasks, {}, [&](TaskId id) { return shard.tasks[id].time; });
      const std::size_t first = rows_.size();
      Lanes lanes;
      for (const TaskId id : tasks) {
        const Task& task = shard.tasks[id];
        const std::size_t lane = lanes.place(task.time);
        if (first + lane == rows_.size())
          rows_.add({name_of_lane(fmt::format("stream {}", stream), lane), rank.index, {}, device, stream});
        const RowId row = ranks_.back().tasks[id] = RowId{first + lane};
        rows_[row].bars.push_back({.time = task.time, .path = task.path, .task = id});
      }
    }
  }
}

RowId Layout::row_of(const Site& site) const {
  if (site.thread) return ranks_[site.rank].threads[site.thread];
  return site.task ? ranks_[site.rank].tasks[site.task] : RowId{};
}

std::size_t Lanes::place(Interval time) {
  for (auto lane = taken_until_.begin(); lane != taken_until_.end() && lane->first <= time.begin;
       lane = taken_until_.erase(lane))
    free_.insert(lane->second);
  const std::size_t lane = free_.empty() ? taken_until_.size() : free_.extract(free_.begin()).value();
  taken_until_.emplace(time.end, lane);
  return lane;
}

std::string name_of_lane(const std::string& name, std::size_t lane) {
  return lane == 0 ? name : fmt::format("{}, lane {}", name, lane + 1);
}

}  // namespace hetscope
