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
  Duration at_rest{};               ///< in calls and sleeps
  std::map<PathId, Duration> body;  ///< what the thread runs in them
  Duration elsewhere{};             ///< as much of that as it runs outside them too
  std::size_t repeats = 0;          ///< of queries about finished work, while it waits for nothing else

  [[nodiscard]] bool retries() const { return failures >= thresholds::fewest_retries * loops; }
  [[nodiscard]] bool keeps_device_busy() const { return in_tasks > time / thresholds::poll_task_part; }
  [[nodiscard]] bool keeps_host_busy() const {
    return time - at_rest >
           std::max(time / thresholds::poll_sleep_part,
                    thresholds::least_work_between_polls * static_cast<Duration::rep>(failures));
  }
  /// Work that goes on after the success has to be done in any case.
  [[nodiscard]] bool goes_on() const {
    return repeats >= loops || elsewhere > thresholds::most_rounds_outside * rounds;
  }
  [[nodiscard]] bool waits() const { return !goes_on() && !keeps_device_busy(); }
  [[nodiscard]] std::optional<Assumption> doubt() const {
    if (goes_on()) return {};
    if (keeps_device_busy()) return Assumption::work_is_optional;
    return keeps_host_busy() ? std::optional{Assumption::work_is_needed} : std::nullopt;
  }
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
      for (const Slice& slice : slices_in(timeline, loop.time)) {
        add_slice(loop, slice);
        outside[slice.path] -= slice.time.clip(loop.time).length();
      }
    }
    for (LoopSite& site : sites_ | std::views::values) {
      for (const auto& [path, time] : site.body) site.elsewhere += std::min(time, outside.at(path));
    }
    std::vector<QueryLoop> judged;
    for (const QueryLoop& loop : loops_) {
      const LoopSite& site = site_of(loop);
      if (site.retries() && (!site.goes_on() || site.keeps_host_busy()))
        judged.push_back({loop.time, loop.success, site.waits(), site.doubt()});
    }
    return judged;
  }

 private:
  LoopSite& site_of(const QueryLoop& loop) { return sites_[shard_->calls[loop.success].path]; }

  void add_slice(const QueryLoop& loop, const Slice& slice) {
    LoopSite& site = site_of(loop);
    const Duration time = slice.time.clip(loop.time).length();
    const Origin origin = paths_->frame(slice.path).origin;
    if (slice.state != ThreadState::running || is_call(origin) ||
        (!slice.is_sampled && origin == Origin::system))
      site.at_rest += time;
    // A range around the whole loop does not tell its code from other code.
    const PathId query = shard_->calls[loop.success].path;
    if (slice.is_sampled || paths_->common_caller(slice.path, paths_->parent(query)) != slice.path)
      site.body[slice.path] += time;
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
    site.time += loop.time.length();
    site.rounds += recurring_gap(failures);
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
    std::ranges::copy(finders[id.index()].finish(rank.timelines[id]), std::back_inserter(loops));
  return loops;
}

}  // namespace hetscope
