#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/blame/blame.hpp"
#include "analysis/index/lanes.hpp"

namespace hetscope {
namespace {

constexpr std::size_t shares_per_slice = 4;

class WaitBlamer {
 public:
  WaitBlamer(const TraceIndex& run, const Graph& graph, const Rank& rank, CostByPath& path_costs,
             const BlameSink& sink)
      : run_(run),
        graph_(graph),
        shard_(*rank.shard),
        rank_(rank),
        path_costs_(path_costs),
        sink_(sink),
        seen_by_(shard_.tasks.size()) {}

  void blame(const HostWait& wait) {
    waiter_ = {rank_.index, shard_.calls[wait.call].thread};
    needed_.clear();
    running_ = {};
    for (const TaskId id : needed_by(wait)) needed_.push_back({shard_.tasks[id].time, id});
    std::ranges::sort(needed_, {}, [](const Needed& own) { return std::pair{own.time, own.task}; });

    std::size_t begun = 0;
    const auto change = [&](const Needed& task, bool is_open) {
      const auto number = static_cast<std::size_t>(&task - needed_.data());
      if (!is_open) return void(needed_[number].last_share = running_.remove(number));
      running_.add(number);
      begun = number + 1;
    };
    std::size_t listed = 0;
    visit_changes(needed_, wait.time, change, [&](Interval slice) {
      for (; listed < begun; ++listed) {
        if (!needed_[listed].last_share) sharing_.push_back(listed);
      }
      if (running_.size() > 0) return share(slice);
      book_shares();
      blame_gap(slice, begun < needed_.size() ? needed_[begun].task : TaskId{});
    });
    book_shares();
  }

 private:
  struct Needed {
    Interval time;
    TaskId task;
    std::optional<Duration> last_share;  ///< once it has ended
  };

  /// The tasks that the wait depends on, directly or not, and that had not ended when it began.
  std::vector<TaskId> needed_by(const HostWait& wait) {
    std::vector<TaskId> needed;
    const std::uint32_t number = ++waits_;
    const auto reach = [&](TaskId task) {
      if (seen_by_[task] == number || shard_.tasks[task].time.end <= wait.time.begin) return;
      seen_by_[task] = number;
      needed.push_back(task);
    };
    for (const TaskId task : shard_.awaits[wait.call]) reach(task);
    for (std::size_t visited = 0; visited < needed.size();) {
      for (const TaskId task : shard_.needs[needed[visited++]]) reach(task);
    }
    return needed;
  }

  void share(Interval slice) {
    if (slices_++ == 0) stretch_begin_ = slice.begin;
    running_.divide(slice.length());
    // Among many tasks, a booking for each task in each slice would grow with the square of their number.
    if (slices_ * shares_per_slice >= running_.size()) book_shares();
  }

  /// Lays the shares end to end in their stretch.
  void book_shares() {
    const Time first_slice = stretch_begin_;
    for (const std::size_t number : sharing_) {
      const auto& [time, task, last_share] = needed_[number];
      const Duration part = last_share ? *last_share : running_.collect(number);
      if (last_share && (slices_ == 0 || time.end <= first_slice)) continue;
      const Node& end = graph_[graph_.end_of(rank_.index, task)];
      path_costs_.book(shard_.tasks[task].path,
                       {.time = part, .critical = end.is_critical ? part : Duration{}});
      if (sink_) sink_({{stretch_begin_, stretch_begin_ + part}, shard_.tasks[task].path, &end, waiter_});
      stretch_begin_ += part;
    }
    std::erase_if(sharing_, [&](std::size_t number) { return needed_[number].last_share.has_value(); });
    slices_ = 0;
  }

  /// Nothing that the wait needs is running: `next` is held by the host, by other work, or by its launch.
  void blame_gap(Interval gap, TaskId next) {
    const Time cleared = std::clamp(rank_.earlier_work.end, gap.begin, gap.end);
    book(run_.named.earlier_work, {std::exchange(gap.begin, cleared), cleared});
    if (!next) return book(run_.named.unexplained, gap);
    const Task& task = shard_.tasks[next];
    if (!task.is_work()) return book(run_.named.dependency, gap);
    const Time after_others = gap.begin + run_.devices[task.device].busy.overlap(gap);
    const Time after_profiler = std::min(after_others + rank_.profiler.overlap(gap), gap.end);
    book(run_.named.dependency, {gap.begin, after_others});
    book(run_.named.profiler, {after_others, after_profiler});
    book(run_.named.launch_latency, {after_profiler, gap.end});
  }

  void book(PathId path, Interval time) {
    if (time.empty()) return;
    path_costs_.book(path, {.time = time.length()});
    if (sink_) sink_({.time = time, .path = path, .waiter = waiter_});
  }

  const TraceIndex& run_;
  const Graph& graph_;
  const Shard& shard_;
  const Rank& rank_;
  CostByPath& path_costs_;
  const BlameSink& sink_;
  Site waiter_;
  std::uint32_t waits_ = 0;
  Table<TaskId, std::uint32_t> seen_by_;  // the number of the last wait that needed it
  std::vector<Needed> needed_;            // by the wait at hand, in the order of their begins
  EqualShares running_;
  // Of the slices that are not booked yet.
  std::vector<std::size_t> sharing_;
  Time stretch_begin_;
  std::size_t slices_ = 0;
};

}  // namespace

CostByPath blame_host_waits(const TraceIndex& run, const Graph& graph, const BlameSink& sink) {
  CostByPath path_costs;
  for (const Rank& rank : run.ranks) {
    WaitBlamer blamer{run, graph, rank, path_costs, sink};
    for (const HostWait& wait : rank.host_waits) blamer.blame(wait);
  }
  run.group.sum(path_costs);
  return path_costs;
}

}  // namespace hetscope
