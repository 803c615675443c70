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
    if (!query.subject) return;
    Failures& own = failures_[query.subject];
    own = {query.time.begin, own.last_before(last_success_)};
  }

  void add_repeat() { asks_again_ = true; }

  void add_success(CallId id) {
    const Call& query = shard_->calls[id];
    const bool is_in_turn = !successes_.empty() && failed_before_last_success(query.subject);
    // A loop that goes on asking about a finished task waits for all, and handles none.
    if (!std::exchange(asks_again_, false) && is_in_turn)
      polling_->handled_in_turn.push_back(
          {{polling_->wait_begins[successes_.back()], query.time.end}, query.path});
    if (!goes_on_with(id, is_in_turn)) close();
    failures_.erase(query.subject);
    last_success_ = query.time.begin;
    if (!successes_.empty() || polling_->wait_begins[id] < query.time.begin) successes_.push_back(id);
  }

  void close() {
    if (successes_.size() > 1) polling_->in_turn.push_back(successes_);
    successes_.clear();
  }

 private:
  /// Of the queries about one thing.
  struct Failures {
    Time last = Time::min();
    Time last_before_success = Time::min();

    [[nodiscard]] Time last_before(Time success) const { return last < success ? last : last_before_success; }
  };

  [[nodiscard]] Time begin() const { return polling_->wait_begins[successes_.front()]; }

  /// Then the open loop did not wait for the other task first.
  [[nodiscard]] bool failed_before_last_success(SubjectId subject) const {
    const auto own = failures_.find(subject);
    return own != failures_.end() && own->second.last_before(last_success_) >= begin();
  }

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

  bool goes_on_with(CallId success, bool is_in_turn) {
    const Call& query = shard_->calls[success];
    if (successes_.empty() || !was_pending(success) || (query.subject && !is_in_turn)) return false;
    // At another line it may have a handler of quite another length, which a replay cannot move.
    if (assumes_any_order_ || (is_in_turn && line_of(success) == line_of(successes_.back()))) return true;
    // The order matters only by the work between the two waits.
    const Interval work{shard_->calls[successes_.back()].time.end, polling_->wait_begins[success]};
    if (!work.empty()) polling_->doubts.push_back({Assumption::any_order, work, success});
    return false;
  }

  Polling* polling_;
  const Shard* shard_;
  const CallTree* paths_;
  bool assumes_any_order_;
  std::vector<CallId> successes_;  // of the open loop
  Time last_success_ = Time::min();
  bool asks_again_ = false;  // since then
  std::unordered_map<SubjectId, Failures> failures_;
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
    if (results[id] == TestResult::known) finder.add_repeat();
    if (results[id] == TestResult::finished && !polling.lies_in_loop(id)) finder.add_success(id);
  }
  for (TurnFinder& finder : finders) finder.close();
}

}  // namespace hetscope
