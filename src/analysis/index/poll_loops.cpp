#include "analysis/index/poll_loops.hpp"

#include <set>

#include "analysis/index/query_loops.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

/// A thread's latest tests, at any places, since it last worked or found something finished.
class IdleLoop {
 public:
  /// Returns when the wait for what `next` asks about began.
  Time add(const Call& next, TestResult result, const Timeline& timeline) {
    if (result == TestResult::no_test || failing_.empty() || !stays_idle_until(next, timeline)) {
      failing_.clear();
      begin_ = next.time.begin;
      spare_ = {};
    }
    begin_ = std::min(begin_, next.time.begin);
    last_ = &next;
    if (result == TestResult::unfinished) failing_.insert(next.path);
    const Time begin = failing_.contains(next.path) ? begin_ : next.time.begin;
    if (result == TestResult::finished) failing_.clear();
    return begin;
  }

 private:
  /// Its work is measured against the time that it slept in or between its tests.
  bool stays_idle_until(const Call& next, const Timeline& timeline) {
    const Interval gap{last_->time.end, next.time.begin};
    Duration asleep{};
    for (const Slice& slice : slices_in(timeline, gap)) {
      if (slice.state != ThreadState::running) asleep += slice.time.clip(gap).length();
    }
    const Duration work =
        gap.length() - asleep - thresholds::poll_loop_work - asleep / thresholds::poll_sleep_part;
    const Duration in_poll = last_->is_device_api() ? Duration{} : last_->time.length();
    const Duration spare = spare_ + in_poll / thresholds::poll_call_part - std::max(work, Duration{});
    // A run of MPI's failed tests is one call, which an interrupt may end at any moment.
    spare_ = next.meaning == Meaning::communicate ? spare : Duration{};
    return spare >= Duration{};
  }

  const Call* last_ = nullptr;
  std::set<PathId> failing_;
  Time begin_;
  Duration spare_{};  // what the earlier tests allow for work, and has not been used
};

}  // namespace

void find_poll_loops(Rank& rank, const CallTree& paths) {
  const Shard& shard = *rank.shard;
  rank.wait_begins.reserve(shard.calls.size());
  for (const Call& call : shard.calls) rank.wait_begins.add(call.time.begin);
  const Table<CallId, TestResult> results = find_test_results(shard);
  if (results.empty()) return;

  for (const auto& [time, success] : find_loops_until_success(rank, results, paths))
    rank.wait_begins[success] = time.begin;
  Table<ThreadId, IdleLoop> idle(shard.threads.size());
  Table<ThreadId, std::vector<Interval>> loops(shard.threads.size());
  for (const CallId id : shard.calls.ids()) {
    const Call& call = shard.calls[id];
    const Time idle_since = idle[call.thread].add(call, results[id], rank.timelines[call.thread]);
    if (call.is_device_api() && results[id] != TestResult::finished) continue;
    Time& begin = rank.wait_begins[id];
    begin = std::min(begin, idle_since);
    if (call.is_device_api()) loops[call.thread].push_back({begin, call.time.begin});
  }
  for (std::vector<Interval>& own : loops) rank.polling.add(IntervalSet{std::move(own)});
}

}  // namespace hetscope
