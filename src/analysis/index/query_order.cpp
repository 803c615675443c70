#include "analysis/index/query_order.hpp"

#include <unordered_map>
#include <utility>

namespace hetscope {
namespace {

/// Is given one thread's queries in their order.
class TurnFinder {
 public:
  TurnFinder(Polling& polling, const CallTree& paths, bool assumes_any_order)
      : polling_(&polling), shard_(polling.shard), paths_(&paths), assumes_any_order_(assumes_any_order) {}

  void add_failure(const Call& query) {
    if (query.subject) failures_[query.subject].latest = query.time.begin;
  }

  void add_success(CallId id) {
    const Call& query = shard_->calls[id];
    if (!goes_on_with(id)) close();
    if (successes_.empty() && polling_->wait_begins[id] == query.time.begin) return;
    successes_.push_back(id);
    failures_.erase(query.subject);
    std::erase_if(failures_, [&](const auto& own) { return own.second.latest < begin(); });
    for (Failures& own : failures_ | std::views::values) own.precede_success = true;
  }

  void close() {
    if (successes_.size() > 1) polling_->in_turn.push_back(successes_);
    successes_.clear();
    for (Failures& own : failures_ | std::views::values) own.precede_success = false;
  }

 private:
  /// Of the queries about one thing.
  struct Failures {
    Time latest;
    bool precede_success = false;  ///< of the open loop, so the loop did not wait for this one first
  };

  [[nodiscard]] Time begin() const { return polling_->wait_begins[successes_.front()]; }

  /// The whole path would differ between the copies in an unrolled loop, as that of std::find_if is.
  [[nodiscard]] const Frame& line_of(CallId query) const {
    return paths_->frame(paths_->parent(shard_->calls[query].path));
  }

  [[nodiscard]] bool was_pending(CallId success) const {
    Time end = Time::min();
    for (const TaskId id : shard_->awaits[success]) {
      const Task& task = shard_->tasks[id];
      if (task.launch && shard_->calls[task.launch].time.begin > begin()) return false;
      end = std::max(end, task.time.end);
    }
    return end > begin();
  }

  bool goes_on_with(CallId success) {
    if (successes_.empty() || !was_pending(success)) return false;
    const Call& query = shard_->calls[success];
    const auto failures = failures_.find(query.subject);
    if (query.subject && (failures == failures_.end() || !failures->second.precede_success)) return false;
    // At another line it may have a handler of quite another length, which a replay cannot move.
    if (assumes_any_order_ || (query.subject && line_of(success) == line_of(successes_.back()))) return true;
    polling_->doubts.push_back(
        {Assumption::any_order, {polling_->wait_begins[successes_.back()], query.time.begin}, success});
    return false;
  }

  Polling* polling_;
  const Shard* shard_;
  const CallTree* paths_;
  bool assumes_any_order_;
  std::vector<CallId> successes_;                     // of the open loop
  std::unordered_map<SubjectId, Failures> failures_;  // by their subjects
};

}  // namespace

void find_queries_in_turn(const Table<CallId, TestResult>& results, const CallTree& paths,
                          bool assumes_any_order, Polling& polling) {
  const Shard& shard = *polling.shard;
  std::vector finders(shard.threads.size(), TurnFinder{polling, paths, assumes_any_order});
  for (const CallId id : results.ids()) {
    const Call& call = shard.calls[id];
    if (call.meaning != Meaning::test) continue;
    TurnFinder& finder = finders[call.thread.index()];
    if (results[id] == TestResult::unfinished) finder.add_failure(call);
    if (results[id] == TestResult::finished && !polling.lies_in_loop(id)) finder.add_success(id);
  }
  for (TurnFinder& finder : finders) finder.close();
}

}  // namespace hetscope
