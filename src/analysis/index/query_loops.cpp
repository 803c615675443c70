#include "analysis/index/query_loops.hpp"

#include <map>
#include <set>

#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// The loops of one thread that end at one path.
struct LoopSite {
  std::size_t loops = 0;
  std::size_t failures = 0;
  Duration time{};
  Duration rounds{};                ///< the sum of one of each loop
  Duration in_tasks{};              ///< of those that the loops launch
  std::map<PathId, Duration> body;  ///< what the thread runs in them
  bool asks_again = false;          ///< about finished work, though it waits for nothing else
};

/// Is given one thread's calls in their order, and then its tasks.
class LoopFinder {
 public:
  LoopFinder(const Rank& rank, const CallTree& paths) : rank_(&rank), shard_(rank.shard), paths_(&paths) {}

  void add_call(CallId id, TestResult result) {
    const Call& call = shard_->calls[id];
    if (result == TestResult::no_test) {
      if (!failures_.empty() && ends_loop(id)) failures_.clear();
      return;
    }
    last_test_ = call.time.begin;
    if (result == TestResult::known) return add_repeated_test(id);
    repeated_.clear();
    if (result == TestResult::unfinished) {
      if (call.is_device_api()) failures_[call.path].push_back(call.time.begin);
      return;
    }
    if (const auto own = failures_.find(call.path); own != failures_.end()) add_loop(id, own->second);
    failures_.clear();
  }

  void add_task(const Task& task) {
    for (const QueryLoop& loop :
         overlapping(std::span<const QueryLoop>{loops_}, shard_->calls[task.launch].time, &QueryLoop::time))
      site_of(loop).in_tasks += task.time.length();
  }

  std::vector<QueryLoop> finish(const Timeline& timeline) {
    if (loops_.empty()) return {};
    std::map<PathId, Duration> outside;
    for (const Slice& slice : timeline) outside[slice.path] += slice.time.length();
    for (const QueryLoop& loop : loops_) {
      for (LoopSite& site = site_of(loop); const Slice& slice : slices_in(timeline, loop.time)) {
        const Duration time = slice.time.clip(loop.time).length();
        site.body[slice.path] += time;
        outside[slice.path] -= time;
      }
    }
    std::erase_if(sites_, [&](const auto& entry) { return !stops_at_success(entry.second, outside); });
    std::erase_if(loops_,
                  [&](const QueryLoop& loop) { return !sites_.contains(shard_->calls[loop.success].path); });
    return std::move(loops_);
  }

 private:
  LoopSite& site_of(const QueryLoop& loop) { return sites_[shard_->calls[loop.success].path]; }

  /// A replay has to keep such a call's edges. The GIL is none, and nor is a wait for the round's own tasks.
  [[nodiscard]] bool ends_loop(CallId id) const {
    const Call& call = shard_->calls[id];
    if (!call.is_device_api()) return paths_->frame(call.path).name != frame_names::gil;
    for (TaskId task : shard_->awaits[id]) {
      for (; task && shard_->tasks[task].time.end > call.time.begin; task = rank_->last_needed(task)) {
        const Task& own = shard_->tasks[task];
        if (own.is_work() && rank_->submitted(task) < last_test_) return true;
      }
    }
    return false;
  }

  /// Those from before the task's launch asked about something else, unless it was queued behind that.
  [[nodiscard]] std::span<const Time> failures_for(TaskId task, std::span<const Time> failures) const {
    auto first = failures.end();
    for (bool is_queued = true; task && is_queued; task = rank_->last_needed(task)) {
      const Task& own = shard_->tasks[task];
      if (!own.is_work()) continue;
      if (!own.launch) return failures;
      first = std::lower_bound(failures.begin(), first, shard_->calls[own.launch].time.begin);
      is_queued = first != failures.begin() && rank_->unblocked(task) > first[-1];
    }
    return {first, failures.end()};
  }

  /// A loop over several events may ask again about some, while it waits for the rest.
  void add_repeated_test(CallId id) {
    const Call& call = shard_->calls[id];
    const TaskId task = shard_->awaits[id].empty() ? TaskId{} : *shard_->awaits[id].begin();
    if (call.is_device_api() && !repeated_.emplace(call.path, task).second)
      sites_[call.path].asks_again = true;
  }

  void add_loop(CallId success, std::span<const Time> failures) {
    for (const TaskId task : shard_->awaits[success]) failures = failures_for(task, failures);
    if (failures.empty()) return;
    const QueryLoop& loop =
        loops_.emplace_back(Interval{failures.front(), shard_->calls[success].time.end}, success);
    LoopSite& site = site_of(loop);
    ++site.loops;
    site.failures += failures.size();
    site.time += loop.time.length();
    site.rounds += recurring_gap(failures);
  }

  /// Work that has to be done anyway keeps a device busy, or goes on after the success.
  static bool stops_at_success(const LoopSite& site, const std::map<PathId, Duration>& outside) {
    Duration elsewhere{};
    for (const auto& [path, time] : site.body) elsewhere += std::min(time, outside.at(path));
    return !site.asks_again && site.failures >= thresholds::fewest_retries * site.loops &&
           site.in_tasks <= site.time / thresholds::poll_task_part &&
           elsewhere <= thresholds::most_rounds_outside * site.rounds;
  }

  const Rank* rank_;
  const Shard* shard_;
  const CallTree* paths_;
  std::map<PathId, std::vector<Time>> failures_;  // since the thread last learned something
  std::set<std::pair<PathId, TaskId>> repeated_;  // since its last other test
  Time last_test_;
  std::vector<QueryLoop> loops_;
  std::map<PathId, LoopSite> sites_;
};

}  // namespace

std::vector<QueryLoop> find_loops_until_success(const Rank& rank, const Table<CallId, TestResult>& results,
                                                const CallTree& paths) {
  const Shard& shard = *rank.shard;
  std::vector finders(shard.threads.size(), LoopFinder{rank, paths});
  for (const CallId id : results.ids()) finders[shard.calls[id].thread.index()].add_call(id, results[id]);
  for (const Task& task : shard.tasks) {
    if (task.launch) finders[shard.calls[task.launch].thread.index()].add_task(task);
  }
  std::vector<QueryLoop> loops;
  for (const ThreadId id : shard.threads.ids())
    std::ranges::copy(finders[id.index()].finish(rank.timelines[id]), std::back_inserter(loops));
  return loops;
}

}  // namespace hetscope
