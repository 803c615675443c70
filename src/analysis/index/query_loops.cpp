#include "analysis/index/query_loops.hpp"

#include <map>
#include <set>

#include "analysis/index/loop_site.hpp"
#include "analysis/index/loop_work.hpp"
#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// Is given one thread's calls in their order, and then its tasks.
class LoopFinder {
 public:
  LoopFinder(const Rank& rank, const CallTree& paths) : rank_(&rank), shard_(rank.shard), paths_(&paths) {}

  void add_call(CallId id, TestResult result) {
    const Call& call = shard_->calls[id];
    if (result == TestResult::no_test) {
      if (failures_.empty() || !ends_loop(id)) return;
      if (call.meaning == Meaning::wait) add_giving_up(id);
      failures_.clear();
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
    const Interval launch = shard_->calls[task.launch].time;
    for (const QueryLoop& loop : overlapping(std::span<const QueryLoop>{loops_}, launch, &QueryLoop::time)) {
      Launched& own = launched_[loop.success];
      own = {own.time + task.time.length(), std::max(own.last, launch.end)};
      if (task.time.length() > loop.time.length() / thresholds::poll_task_part &&
          task.path == awaited_work(loop.success))
        pipelines_.insert(shard_->calls[loop.success].path);
    }
  }

  std::vector<QueryLoop> finish(ThreadId thread) {
    if (loops_.empty()) return {};
    const Timeline& timeline = rank_->timelines[thread];
    for (QueryLoop& loop : loops_) {
      add_launches(loop);
      add_work(timeline, loop);
    }
    add_work_elsewhere(timeline, shard_->threads[thread].sample_period);
    std::erase_if(loops_, [&](const QueryLoop& loop) {
      const LoopSite& site = site_of(loop);
      return !site.retries() || (site.asks_again() && !site.keeps_host_busy());
    });
    for (QueryLoop& loop : loops_) {
      const LoopSite& site = site_of(loop);
      if (site.keeps_device_busy()) loop.work_end = std::max(loop.work_end, launched_[loop.success].last);
      loop.waits = site.waits();
      loop.unless = site.doubt();
      if (!site.ends_idle() || loop.unless == Assumption::fixed_rounds)
        loop.work_end = shard_->calls[loop.success].time.begin;
    }
    return std::move(loops_);
  }

 private:
  /// Inside one loop.
  struct Launched {
    Duration time{};  ///< of the tasks
    Time last = Time::min();
  };

  LoopSite& site_of(const QueryLoop& loop) { return sites_[shard_->calls[loop.success].path]; }

  /// The path of the last kernel or copy that the call awaits.
  [[nodiscard]] PathId awaited_work(CallId call) const {
    TaskId task = shard_->awaits[call].empty() ? TaskId{} : *shard_->awaits[call].begin();
    while (task && !shard_->tasks[task].is_work()) task = rank_->last_needed(task);
    return task ? shard_->tasks[task].path : PathId{};
  }

  /// Where a program launches more of the very tasks that it asks about, it only looks for room in its
  /// pipeline. Its loop begins once it has none.
  void add_launches(QueryLoop& loop) {
    const Launched& own = launched_[loop.success];
    if (pipelines_.contains(shard_->calls[loop.success].path))
      loop.time.begin = std::max(loop.time.begin, own.last);
    else
      site_of(loop).in_tasks += own.time;
  }

  void add_work(const Timeline& timeline, QueryLoop& loop) {
    const Call& success = shard_->calls[loop.success];
    const LoopWork work = measure_work(timeline, *paths_, loop.time, success.path);
    loop.work_end = std::min(work.end, success.time.begin);
    LoopSite& site = site_of(loop);
    site.time += success.time.begin - loop.time.begin;
    site.work += work.time;
    site.unknown += work.unknown;
    if (loop.work_end > loop.time.begin) {
      ++site.working;
      if (success.time.begin - loop.work_end > loop.time.length() / thresholds::idle_tail_part)
        ++site.idle_tails;
    }
    for (const auto& [path, time] : work.body) site.body[path] += time;
  }

  void add_work_elsewhere(const Timeline& timeline, Duration sample_period) {
    std::map<PathId, Duration> outside;
    for (const Slice& slice : timeline) outside[slice.path] += slice.time.length();
    for (const QueryLoop& loop : loops_) {
      for (const Slice& slice : slices_in(timeline, loop.time))
        outside[slice.path] -= slice.time.clip(loop.time).length();
    }
    for (LoopSite& site : sites_ | std::views::values) {
      site.elsewhere = -thresholds::stray_samples * sample_period;
      for (const auto& [path, time] : site.body) site.elsewhere += std::min(time, outside.at(path));
    }
  }

  void add_giving_up(CallId wait) {
    const Call& call = shard_->calls[wait];
    const std::vector<Time>& failures =
        std::ranges::max_element(failures_, {}, [](const auto& own) { return own.second.back(); })->second;
    const Duration rounds = thresholds::most_rounds_outside * recurring_gap(failures);
    if (call.time.begin - failures.back() > rounds + thresholds::poll_loop_work) return;
    add_loop(wait, failures);
    sites_[call.path].gives_up = true;
  }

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
    if (call.is_device_api() && !repeated_.emplace(call.path, task).second) ++sites_[call.path].repeats;
  }

  void add_loop(CallId success, std::span<const Time> failures) {
    for (const TaskId task : shard_->awaits[success]) failures = failures_for(task, failures);
    if (failures.empty()) return;
    const QueryLoop& loop =
        loops_.emplace_back(Interval{failures.front(), shard_->calls[success].time.end}, success);
    LoopSite& site = site_of(loop);
    ++site.loops;
    site.failures += failures.size();
    site.rounds += recurring_gap(failures);
  }

  const Rank* rank_;
  const Shard* shard_;
  const CallTree* paths_;
  std::map<PathId, std::vector<Time>> failures_;  // since the thread last learned something
  std::set<std::pair<PathId, TaskId>> repeated_;  // since its last other test
  Time last_test_;
  std::vector<QueryLoop> loops_;
  std::map<CallId, Launched> launched_;  // by the loops' successes
  std::set<PathId> pipelines_;
  std::map<PathId, LoopSite> sites_;
};

}  // namespace

std::vector<QueryLoop> find_query_loops(const Rank& rank, const Table<CallId, TestResult>& results,
                                        const CallTree& paths) {
  const Shard& shard = *rank.shard;
  std::vector finders(shard.threads.size(), LoopFinder{rank, paths});
  for (const CallId id : results.ids()) finders[shard.calls[id].thread.index()].add_call(id, results[id]);
  for (const Task& task : shard.tasks) {
    if (task.launch) finders[shard.calls[task.launch].thread.index()].add_task(task);
  }
  std::vector<QueryLoop> loops;
  for (const ThreadId id : shard.threads.ids())
    std::ranges::copy(finders[id.index()].finish(id), std::back_inserter(loops));
  return loops;
}

}  // namespace hetscope
