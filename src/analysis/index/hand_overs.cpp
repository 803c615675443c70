#include "analysis/index/hand_overs.hpp"

#include <map>
#include <set>
#include <tuple>

#include "analysis/index/helper_threads.hpp"
#include "analysis/index/last_active.hpp"
#include "analysis/index/named_paths.hpp"
#include "analysis/thresholds.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// Without calls of the system, in which a thread may well lie idle.
std::vector<Interval> top_level_spans(const Thread& thread, const CallTree& paths) {
  std::vector<Interval> spans;
  spans.reserve(thread.spans.size());
  for (const Span& span : thread.spans) {
    if (paths.frame(span.path).origin == Origin::system) continue;
    if (spans.empty() || span.time.begin >= spans.back().end) spans.push_back(span.time);
  }
  return spans;
}

class Inference {
 public:
  Inference(const Rank& rank, const CallTree& paths, Interval window)
      : rank_(rank), threads_(rank.shard->threads), paths_(paths), window_(window) {}

  /// PyTorch's forward thread sleeps, unrecorded, while the autograd thread runs the backward pass.
  void find_silences() {
    const auto is_api_call = [&](const Span& span) { return !is_user_code(paths_.frame(span.path).origin); };
    for (const ThreadId id : threads_.ids()) {
      const bool only_polls = !rank_.drives(id) && std::ranges::all_of(threads_[id].spans, is_api_call);
      top_level_.add(only_polls ? std::vector<Interval>{} : top_level_spans(threads_[id], paths_));
      runs_backward_.add(!threads_[id].is_main &&
                         std::ranges::any_of(threads_[id].spans, [&](const Span& span) {
                           return paths_.frame(span.path).name.starts_with(frame_names::backward_prefix);
                         }));
      by_reach_.emplace_back(longest_explained(id), id);
    }
    std::ranges::sort(by_reach_, std::greater{});
    for (const ThreadId thread : rank_.drivers) {
      Time reach = threads_[thread].life.begin;
      for (const Slice& slice : rank_.timelines[thread]) {
        explain_silence(thread, {reach, slice.time.begin}, CallTree::root);
        if (!slice.is_sampled && !is_call(paths_.frame(slice.path).origin))
          explain_silence(thread, slice.time, slice.path);
        reach = slice.time.end;
      }
    }
  }

  /// For the threads that submit tasks, and whose silences nothing has explained.
  void find_helpers() {
    const auto main = std::ranges::find_if(rank_.drivers, [&](ThreadId id) { return threads_[id].is_main; });
    if (main == rank_.drivers.end() || rank_.shard->tasks.empty()) return;
    std::set<ThreadId> explained;
    for (const auto& [waiter, wait, by, time] : found_) explained.insert(waiter);
    std::vector<ThreadId> helpers;
    std::ranges::copy_if(rank_.drivers, std::back_inserter(helpers), [&](ThreadId id) {
      return id != *main && !explained.contains(id) && threads_[id].process == threads_[*main].process;
    });
    add_waits_of_helpers(rank_, paths_, *main, helpers, found_);
  }

  /// A pool's thread has no spans while it stands by. It was woken by the thread that began or ended one
  /// last, if that was just before it goes on.
  void find_woken_workers() {
    Table<ThreadId, std::vector<Interval>> known(threads_.size());
    for (const auto& [waiter, wait, by, time] : found_) known[waiter].push_back(wait);
    std::vector<std::pair<Interval, ThreadId>> gaps;
    for (const ThreadId thread : rank_.drivers) {
      if (threads_[thread].is_main || threads_[thread].sample_period > Duration{}) continue;
      const IntervalSet explained{std::move(known[thread])};
      Time idle_since = window_.begin;
      for (const Span& span : threads_[thread].spans) {
        const Interval gap{idle_since, span.time.begin};
        idle_since = std::max(idle_since, span.time.end);
        if (gap.length() < thresholds::shortest_standby || is_call(paths_.frame(span.path).origin) ||
            !explained.parts_in(gap).empty())
          continue;
        gaps.emplace_back(gap, thread);
      }
    }
    std::ranges::sort(gaps, {}, [](const auto& gap) { return gap.first.end; });
    LastActive activity{rank_};
    for (const auto& [gap, thread] : gaps) {
      if (const auto [time, waker] = activity.other_than(thread, gap.end);
          waker && gap.end - time < thresholds::longest_wake_up)
        found_.emplace(thread, gap, waker, time);
    }
  }

  /// JAX's main thread asks for a result before the pool's threads have launched its work.
  void find_waits_for_results() {
    for (const ThreadId thread :
         threads_.ids() | std::views::filter([&](ThreadId id) { return rank_.leads(id); })) {
      for (const Slice& slice : rank_.timelines[thread]) {
        if (slice.time.length() < thresholds::shortest_standby ||
            !frame_names::has_any(paths_.frame(slice.path).name, frame_names::awaits_result))
          continue;
        for (const ThreadId other : rank_.drivers) {
          const std::span<const Slice> work = slices_in(rank_.timelines[other], slice.time);
          if (other != thread && !work.empty() && work.back().time.end <= slice.time.end)
            found_.emplace(thread, slice.time, other, work.back().time.end);
        }
      }
    }
  }

  /// A server's thread waits for a device, and then wakes the one that submits the work.
  void find_relayed_waits() {
    const Shard& shard = *rank_.shard;
    const std::vector<std::pair<Time, ThreadId>> ends = ends_of_long_stretches();
    for (const HostWait& wait : rank_.waits) {
      if (2 * wait.time.length() < thresholds::shortest_relayed_wait) continue;
      const Call& call = shard.calls[wait.call];
      const Time latest = call.time.end + thresholds::longest_wake_up +
                          2 * wait.time.length() / thresholds::relayed_wait_part;
      std::set<ThreadId> woken;
      for (auto end = std::ranges::lower_bound(ends, std::pair{call.time.end, ThreadId{0}});
           end != ends.end() && end->first <= latest; ++end)
        woken.insert(end->second);
      for (const ThreadId thread : woken) {
        const Interval silence = thread == call.thread ? Interval{} : silence_at(thread, call.time.end);
        if (silence.length() < thresholds::shortest_relayed_wait ||
            2 * silence.clip(wait.time).length() < silence.length() ||
            silence.end - call.time.end >
                thresholds::longest_wake_up + silence.length() / thresholds::relayed_wait_part)
          continue;
        found_.emplace(thread, silence, call.thread, call.time.end);
        // Until then, the helper stood by for this wait.
        const Interval standby = last_silence_before(call.thread, call.time.begin);
        if (!rank_.leads(call.thread) && !standby.empty())
          found_.emplace(call.thread, standby, thread, standby.end);
      }
    }
  }

  /// Gloo runs each collective on a thread of its own, which stands by until a leading thread asks for one.
  /// That thread waits for it if it is silent until the collective ends, and then goes on.
  void find_delegated_collectives() {
    const Shard& shard = *rank_.shard;
    std::map<ThreadId, Time> idle_since;
    std::map<Time, ThreadId> requests;
    const auto is_delegated = [&](const CollectivePart& part) {
      return part.posted && !rank_.leads(shard.calls[part.posted].thread);
    };
    if (std::ranges::none_of(shard.collectives, is_delegated)) return;
    for (const ThreadId thread : threads_.ids()) {
      for (const Span& span : threads_[thread].spans) {
        if (paths_.frame(span.path).name.starts_with(frame_names::collective_prefix))
          requests.emplace(span.time.begin, thread);
      }
    }
    for (const CollectivePart& part : shard.collectives | std::views::filter(is_delegated)) {
      const Call& call = shard.calls[part.posted];
      const auto later = requests.upper_bound(call.time.begin);
      if (later == requests.begin()) continue;
      const auto [asked, asker] = *std::prev(later);
      Time& idle = idle_since.try_emplace(call.thread, window_.begin).first->second;
      found_.emplace(call.thread, Interval{std::exchange(idle, call.time.end), call.time.begin}, asker,
                     asked);
      for (const ThreadId thread : rank_.drivers) {
        const Interval silence = silence_at(thread, call.time.end);
        if (silence.length() >= thresholds::shortest_silence &&
            silence.end - call.time.end <
                thresholds::longest_wake_up + silence.length() / thresholds::wake_up_part)
          found_.emplace(thread, silence, call.thread, call.time.end);
      }
    }
  }

  /// A parent that lies parked while its child process runs, and outlives it, waits for it.
  void find_waiting_parents() {
    for (const ThreadId id : threads_.ids()) {
      const Thread& child = threads_[id];
      ThreadId parent = child.creator;
      while (parent && threads_[parent].process == child.process) parent = threads_[parent].creator;
      if (!child.is_main || !parent || child.life.empty() || threads_[parent].life.end < child.life.end)
        continue;
      Duration parked{};
      Interval wait = child.life;
      for (const Slice& slice : slices_in(rank_.timelines[parent], child.life)) {
        if (!slice.is_sampled) std::tie(wait.begin, parked) = std::pair{slice.time.end, Duration{}};
        if (slice.state == ThreadState::parked) parked += slice.time.clip(wait).length();
      }
      if (thresholds::parent_parked_part * parked > wait.length())
        found_.emplace(parent, wait, id, child.life.end);
    }
  }

  /// A pool's worker stands by until its creator ends the pool.
  void find_dismissed_workers() {
    const Shard& shard = *rank_.shard;
    Table<ThreadId, CallId> last_calls(threads_.size());
    for (const CallId call : shard.calls.ids()) last_calls[shard.calls[call].thread] = call;
    for (const Wakeup& wakeup : shard.wakeups) {
      if (CallId& last = last_calls[shard.calls[wakeup.call].thread]; last == wakeup.call) last = {};
    }
    for (const CallId id : last_calls) {
      if (!id || shard.calls[id].meaning != Meaning::stand_by) continue;
      const Call& call = shard.calls[id];
      if (const ThreadId creator = threads_[call.thread].creator)
        found_.emplace(call.thread, call.time, creator, call.time.end);
    }
  }

  void add_to(SyncPoints& sync_points, Health& health) const {
    for (const auto& [waiter, wait, by, time] : found_)
      sync_points.add(WaitKind::hand_over, false, {{time, time}, rank_.id, by}, {wait, rank_.id, waiter});
    health.count(Anomaly::inferred_edge, found_.size());
  }

 private:
  /// The stretch around `time` in which the thread begins and ends no span, unless it computes or calls an
  /// API.
  [[nodiscard]] Interval silence_at(ThreadId thread, Time time) const {
    const Timeline& timeline = rank_.timelines[thread];
    const auto next =
        std::ranges::upper_bound(timeline, time, {}, [](const Slice& slice) { return slice.time.begin; });
    if (next == timeline.begin()) return {};
    const Slice& slice = *std::prev(next);
    if (slice.time.end < time)
      return next == timeline.end() ? Interval{} : Interval{slice.time.end, next->time.begin};
    const Frame& frame = paths_.frame(slice.path);
    const bool works = is_call(frame.origin) || frame.name.starts_with(frame_names::operator_prefix) ||
                       (slice.is_sampled && slice.state == ThreadState::running);
    return works ? Interval{} : slice.time;
  }

  /// A long silence that ends within a wake-up before `time`.
  [[nodiscard]] Interval last_silence_before(ThreadId thread, Time time) const {
    const Interval silence = silence_at(thread, time - thresholds::longest_wake_up);
    return silence.end <= time && silence.length() > thresholds::longest_wake_up ? silence : Interval{};
  }

  /// A watchdog's spans lie inside a silence too, but they do not fill it. The autograd thread runs only
  /// while the thread that called for it waits.
  [[nodiscard]] bool explains(ThreadId thread, std::span<const Interval> spans, Interval silence) const {
    Duration busy{};
    for (const Interval span : spans) busy += span.length();
    // A sampled thread has spans for its calls only.
    if (threads_[thread].sample_period > Duration{} && rank_.drives(thread))
      busy = spans.back().end - spans.front().begin;
    return runs_backward_[thread] || thresholds::silence_filled_part * busy >= silence.length();
  }

  /// Of the silences that all its spans together could explain.
  [[nodiscard]] Duration longest_explained(ThreadId thread) const {
    if (runs_backward_[thread] || threads_[thread].sample_period > Duration{}) return Duration::max();
    Duration busy{};
    for (const Interval span : top_level_[thread]) busy += span.length();
    return thresholds::silence_filled_part * busy;
  }

  /// Of the drivers' slices and gaps that are long enough to be relayed waits; sorted.
  [[nodiscard]] std::vector<std::pair<Time, ThreadId>> ends_of_long_stretches() const {
    std::vector<std::pair<Time, ThreadId>> ends;
    for (const ThreadId thread : rank_.drivers) {
      for (Time reach = Time::max(); const Slice& slice : rank_.timelines[thread]) {
        for (const Interval time :
             {Interval{std::exchange(reach, slice.time.end), slice.time.begin}, slice.time}) {
          if (time.length() >= thresholds::shortest_relayed_wait) ends.emplace_back(time.end, thread);
        }
      }
    }
    std::ranges::sort(ends);
    return ends;
  }

  void explain_silence(ThreadId silent, Interval silence, PathId path) {
    if (silence.length() < thresholds::shortest_silence) return;
    for (const auto& [reach, other] : by_reach_) {
      if (reach < silence.length()) return;
      if (other == silent || threads_[other].process != threads_[silent].process) continue;
      const std::span<const Interval> spans = top_level_[other];
      const auto first =
          spans.first(count_leading(spans, [&](Interval own) { return own.begin < silence.begin; })).end();
      const auto end =
          spans.first(count_leading(spans, [&](Interval own) { return own.end <= silence.end; })).end();
      if (first >= end) continue;
      const Time idle_since = first == spans.begin() ? window_.begin : std::prev(first)->end;
      const bool was_idle = idle_since <= silence.begin;
      const bool goes_on = end != spans.end() && end->begin < silence.end;
      // The forward thread runs the pass's CPU operators itself, while the autograd thread goes on.
      if ((!was_idle || goes_on) && !rank_.drives(other)) continue;
      // A loader waits for its worker processes, whatever the thread that pins their batches does meanwhile.
      if (!explains(other, {first, end}, silence) || passes(paths_, path, frame_names::data_loader)) continue;
      // A long time before the other thread starts is the silent one's own work, and no wake-up.
      Interval wait = silence;
      if (first->begin - silence.begin > thresholds::longest_wake_up) wait.begin = first->begin;
      if (was_idle) found_.emplace(other, Interval{idle_since, first->begin}, silent, wait.begin);
      found_.emplace(silent, wait, other, std::prev(end)->end);
    }
  }

  const Rank& rank_;
  const Table<ThreadId, Thread>& threads_;
  const CallTree& paths_;
  Interval window_;
  Table<ThreadId, std::vector<Interval>> top_level_;
  Table<ThreadId, bool> runs_backward_;
  std::vector<std::pair<Duration, ThreadId>> by_reach_;  // descending by longest_explained
  HandOvers found_;
};

}  // namespace

void infer_hand_overs(const Rank& rank, const CallTree& paths, Interval window, SyncPoints& sync_points,
                      Health& health) {
  if (rank.shard->threads.size() < 2) return;
  Inference inference{rank, paths, window};
  if (rank.shard->wakeups.empty() && rank.shard->barriers.empty()) {
    inference.find_silences();
    inference.find_helpers();
    inference.find_woken_workers();
    inference.find_waits_for_results();
    inference.find_relayed_waits();
    inference.find_delegated_collectives();
  }
  inference.find_waiting_parents();
  inference.find_dismissed_workers();
  inference.add_to(sync_points, health);
}

}  // namespace hetscope
