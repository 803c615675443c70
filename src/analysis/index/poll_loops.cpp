#include "analysis/index/poll_loops.hpp"

#include <map>
#include <set>
#include <utility>

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

/// The places at which a thread tests a device again and again until a test succeeds, and no longer. Such a
/// loop lasts as long as its task, whatever it does meanwhile.
std::set<PathId> find_loops_until_success(const Shard& shard) {
  struct Place {
    std::size_t retries = 0;
    std::size_t successes = 0;
    bool goes_on = false;
  };
  const auto first_awaited = [&](CallId call) {
    return shard.awaits[call].empty() ? TaskId{} : *shard.awaits[call].begin();
  };
  std::map<PathId, Place> places;
  Table<ThreadId, CallId> lasts(shard.threads.size());
  for (const CallId id : shard.calls.ids()) {
    const Call& call = shard.calls[id];
    const CallId last = std::exchange(lasts[call.thread], id);
    if (call.meaning != Meaning::test) continue;
    Place& place = places[call.path];
    place.successes += call.found_unfinished ? 0 : 1;
    if (!last || shard.calls[last].path != call.path) continue;
    if (shard.calls[last].found_unfinished) {
      ++place.retries;
    } else if (!call.found_unfinished) {
      place.goes_on |= first_awaited(id) == TaskId{} || first_awaited(id) == first_awaited(last);
    }
  }
  std::set<PathId> loops;
  for (const auto& [path, place] : places) {
    if (!place.goes_on && place.retries >= thresholds::fewest_retries * place.successes) loops.insert(path);
  }
  return loops;
}

/// A thread's latest call, as a poll that the next may continue.
class Poll {
 public:
  Poll() = default;
  Poll(const Call& call, Time begin, Duration spare) : call_(&call), begin_(begin), spare_(spare) {}

  /// It continues this one in one of `loops`, or if the thread did nothing between them, measured against the
  /// time that it slept in or between them.
  [[nodiscard]] Poll followed_by(const Call& next, const Timeline& timeline,
                                 const std::set<PathId>& loops) const {
    const Poll fresh{next, next.time.begin, {}};
    if (call_ == nullptr || !call_->found_unfinished || call_->path != next.path) return fresh;
    if (loops.contains(next.path)) return {next, begin_, {}};
    const Interval gap{call_->time.end, next.time.begin};
    Duration asleep{};
    for (const Slice& slice : slices_in(timeline, gap)) {
      if (slice.state != ThreadState::running) asleep += slice.time.clip(gap).length();
    }
    const Duration work =
        gap.length() - asleep - thresholds::poll_loop_work - asleep / thresholds::poll_sleep_part;
    const Duration in_poll = call_->is_device_api() ? Duration{} : call_->time.length();
    const Duration spare = spare_ + in_poll / thresholds::poll_call_part - std::max(work, Duration{});
    if (spare < Duration{}) return fresh;
    // A run of MPI's failed tests is one call, which an interrupt may end at any moment.
    return {next, std::min(begin_, next.time.begin),
            next.meaning == Meaning::communicate ? spare : Duration{}};
  }

  [[nodiscard]] Time begin() const { return begin_; }

 private:
  const Call* call_ = nullptr;
  Time begin_;        // of the first in its loop
  Duration spare_{};  // what the earlier ones allow for work, and has not been used
};

}  // namespace

Table<CallId, Time> find_wait_begins(const Rank& rank) {
  const std::set<PathId> loops = find_loops_until_success(*rank.shard);
  Table<CallId, Time> begins;
  begins.reserve(rank.shard->calls.size());
  Table<ThreadId, Poll> polls(rank.shard->threads.size());
  for (const Call& call : rank.shard->calls) {
    Poll& poll = polls[call.thread];
    poll = poll.followed_by(call, rank.timelines[call.thread], loops);
    begins.add(poll.begin());
  }
  return begins;
}

}  // namespace hetscope
