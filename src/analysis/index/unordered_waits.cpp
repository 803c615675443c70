#include "analysis/index/unordered_waits.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/thresholds.hpp"
#include "trace/waiting_paths.hpp"

namespace hetscope {
namespace {

/// A call that one other thread of its rank ended.
struct WokenCall {
  SyncDependency* dependency;
  const Call* call;
  Interval time;  ///< of its wait
  Time woken;
};

bool lies_in_loop(const CallTree& paths, PathId path) {
  while (path != CallTree::root && paths.frame(path).loops.empty()) path = paths.parent(path);
  return path != CallTree::root;
}

class Pacing {
 public:
  Pacing(const SyncPoints& sync_points, const CallTree& paths, Rank& rank)
      : paths_(paths), rank_(rank), shard_(*rank.shard), timed_(shard_.threads.size()) {
    Table<ThreadId, CallId> last_standby(shard_.threads.size());
    for (const CallId id : shard_.calls.ids()) {
      const Call& call = shard_.calls[id];
      if (call.meaning != Meaning::stand_by) continue;
      if (!is_for_gil(call)) last_standby[call.thread] = id;
      if (call.found_unfinished) timed_[call.thread].push_back(call.time);
    }
    for (const HostWait& wait : rank.waits)
      last_device_waits_[shard_.calls[wait.call].thread] = shard_.calls[wait.call].time.end;
    for (SyncDependency& dependency : rank.dependencies) {
      const Participant& waiter = dependency.participant;
      const SyncPoint& sync_point = sync_points[dependency.sync_point];
      const Participant waker = sync_points.last_arrival(dependency.sync_point);
      if (!waiter.call || sync_point.has_many_arrivals || waker.rank != rank.id || !waker.thread) continue;
      if (is_for_gil(shard_.calls[waiter.call])) continue;
      const Interval time{waiter.time.begin,
                          std::clamp(sync_point.completes, waiter.time.begin, waiter.time.end)};
      woken_by_[waker.thread].push_back(
          {&dependency, &shard_.calls[waiter.call], time, sync_point.completes});
      if (waiter.call == last_standby[waiter.thread] && sync_point.is_certain)
        last_signals_[waiter.thread] = waker.thread;
    }
  }

  void find(Health& health) {
    for (const auto& [waker, calls] : woken_by_) {
      if (shard_.threads[waker].sample_period == Duration{}) continue;
      release_clients(waker, calls);
      if (is_periodic(waker, calls)) {
        release_from_timer(waker, calls, health);
      } else if (works_until_stopped(waker, calls)) {
        release_from_worker(waker, calls.front(), health);
      }
    }
  }

 private:
  /// Such a wait is no edge in any case.
  [[nodiscard]] bool is_for_gil(const Call& call) const {
    return paths_.frame(call.path).name == frame_names::gil;
  }

  /// Python makes its locks and its signals of semaphores, but waits for the signals inside `threading`.
  [[nodiscard]] bool is_at_python_lock(const Call& call) const {
    const Frame& caller = paths_.frame(paths_.parent(call.path));
    return caller.is_interpreted && !caller.file.ends_with("/threading.py");
  }

  [[nodiscard]] bool sleeps(const Slice& slice) const {
    return slice.is_sampled && slice.state != ThreadState::running &&
           ends_in(paths_, slice.path, frame_names::Parts<3>{"sleep", "poll", "select"});
  }

  /// For most of its life, it sleeps again and again while nobody waits for it.
  [[nodiscard]] bool is_periodic(ThreadId thread, std::span<const WokenCall> calls) const {
    if (shard_.threads[thread].is_main) return false;
    std::vector<Interval> asleep = timed_[thread];
    for (const Slice& slice : rank_.timelines[thread]) {
      if (sleeps(slice) && (calls.size() >= thresholds::fewest_periods || lies_in_loop(paths_, slice.path)))
        asleep.push_back(slice.time);
    }
    if (asleep.empty()) return false;
    std::vector<Interval> waits;
    for (const WokenCall& call : calls) waits.push_back(call.time);
    const IntervalSet awaited{std::move(waits)};
    Duration unawaited{};
    for (const Interval time : asleep) unawaited += time.length() - awaited.overlap(time);
    return ratio(unawaited, shard_.threads[thread].life.length()) > thresholds::majority;
  }

  template <class Test>
  [[nodiscard]] double share_of_life(ThreadId thread, const Test& test) const {
    Duration time{};
    for (const Slice& slice : rank_.timelines[thread]) {
      if (test(slice)) time += slice.time.length();
    }
    return ratio(time, shard_.threads[thread].life.length());
  }

  /// A server waits for requests, or is started for each. In epoll, or from outside, those have no cause.
  void release_clients(ThreadId server, std::span<const WokenCall> calls) {
    const auto is_client = [&](const WokenCall& own) {
      return paths_.frame(own.call->path).name.starts_with("socket ");
    };
    if (std::ranges::none_of(calls, is_client)) return;
    const auto listens = [&](const Slice& slice) {
      return slice.is_sampled && slice.state != ThreadState::running &&
             ends_in(paths_, slice.path, frame_names::Parts<3>{"accept", "poll", "select"});
    };
    for (ThreadId thread = server; thread; thread = shard_.threads[thread].creator) {
      const auto [known, is_new] = listening_.try_emplace(thread);
      if (is_new) known->second = share_of_life(thread, listens);
      if (known->second < thresholds::listening_share) continue;
      for (const WokenCall& own : calls | std::views::filter(is_client)) own.dependency->keeps_order = false;
      if (std::ranges::all_of(calls, is_client)) rank_.is_awaited[server] = false;
      return;
    }
  }

  /// Who meets it at a lock is chance. Its signals are not, since they hand over what it has made.
  void release_from_timer(ThreadId thread, std::span<const WokenCall> calls, Health& health) {
    const Interval life = shard_.threads[thread].life;
    // Python's threads signal that they have started, and that they end.
    const Duration margin = life.length() / thresholds::start_or_exit_part;
    const auto is_join = [&](const WokenCall& own) {
      return own.woken >= life.end - (own.call->meaning == Meaning::stand_by ? margin : Duration{});
    };
    Duration waited{};
    for (const WokenCall& own : calls) waited += own.time.length();
    // Who depends on its signals would wait for them for much of its time.
    const bool is_seldom_awaited = waited < life.length() / thresholds::seldom_awaited_part;
    bool signals = false;
    for (const WokenCall& own : calls | std::views::filter(std::not_fn(is_join))) {
      if (own.call->meaning == Meaning::synchronise || (is_seldom_awaited && is_at_python_lock(*own.call)))
        own.dependency->keeps_order = false;
      signals |= own.dependency->keeps_order && own.woken > life.begin + margin;
    }
    if (signals) return;
    for (const WokenCall& own : calls | std::views::filter(is_join)) {
      if (!is_stopped_by(thread, own, health)) return;
      own.dependency->keeps_order = false;
    }
    rank_.is_awaited[thread] = false;
    for (Slice& slice : rank_.timelines[thread]) {
      if (sleeps(slice)) slice.state = ThreadState::parked;
    }
  }

  /// It polls a device, and ends when that has finished.
  [[nodiscard]] bool ends_with_task(ThreadId thread) const {
    const auto last = last_device_waits_.find(thread);
    if (last == last_device_waits_.end()) return false;
    const Interval life = shard_.threads[thread].life;
    const Interval rest{last->second, life.end};
    return rest.length() < life.length() / thresholds::start_or_exit_part &&
           std::ranges::none_of(
               slices_in(rank_.timelines[thread], rest),
               [&](const Slice& slice) { return slice.time.begin >= rest.begin && sleeps(slice); });
  }

  /// No recording shows a flag that stops a thread, but then that ends about when it is joined.
  bool is_stopped_by(ThreadId thread, const WokenCall& join, Health& health) const {
    const auto signal = last_signals_.find(thread);
    if (signal != last_signals_.end() && signal->second == join.call->thread) return true;
    const Interval life = shard_.threads[thread].life;
    const auto is_asleep = [&](const Slice& slice) { return sleeps(slice); };
    if (ends_with_task(thread) || join.time.length() > life.length() / thresholds::last_period_part ||
        join.time.begin - life.end > life.length() / thresholds::stopped_before_join_part ||
        share_of_life(join.call->thread, is_asleep) > thresholds::majority)
      return false;
    health.explain(
        Anomaly::inferred_edge,
        fmt::format("A thread sleeps in a loop{}. The savings assume that it runs until it is told "
                    "to stop, and not for a fixed time.",
                    in_longest_code(thread)));
    return true;
  }

  /// Should its work be fixed after all, and its end be chance, the savings are still upper bounds.
  void release_from_worker(ThreadId thread, const WokenCall& join, Health& health) const {
    join.dependency->keeps_order = false;
    health.explain(
        Anomaly::inferred_edge,
        fmt::format("A thread works{} until just when it is joined. The savings assume that it runs until it "
                    "is told to stop. If its work is fixed, faster work on the other threads saves less.",
                    in_longest_code(thread)));
  }

  /// It is only joined, and ends right then, though it does not share the joining thread's work.
  [[nodiscard]] bool works_until_stopped(ThreadId thread, std::span<const WokenCall> calls) const {
    const Interval life = shard_.threads[thread].life;
    const WokenCall& join = calls.front();
    const Duration margin = life.length() / thresholds::stopped_worker_part;
    if (calls.size() > 1 || join.woken < life.end - margin ||
        std::chrono::abs(join.time.begin - life.end) > margin ||
        ratio(life.length(), shard_.threads[join.call->thread].life.length()) < thresholds::majority)
      return false;
    const auto works = [&](const Slice& slice) {
      return slice.is_sampled && slice.state == ThreadState::running && !is_spinning(paths_, slice.path);
    };
    const std::string_view code = longest_code(thread);
    const auto shares = [&](const Slice& slice) {
      return paths_.frame(paths_.in_program(slice.path)).name == code;
    };
    return share_of_life(thread, works) > thresholds::majority &&
           share_of_life(join.call->thread, works) > thresholds::majority &&
           std::ranges::none_of(rank_.timelines[join.call->thread], shares);
  }

  /// The program's function in which the thread spends most time; empty if it has none.
  [[nodiscard]] std::string_view longest_code(ThreadId thread) const {
    std::map<PathId, Duration> times{{CallTree::root, {}}};
    for (const Slice& slice : rank_.timelines[thread])
      times[paths_.in_program(slice.path)] += slice.time.length();
    const PathId code =
        std::ranges::max_element(times, {}, [](const auto& own) { return own.second; })->first;
    return code == CallTree::root ? std::string_view{} : paths_.frame(code).name;
  }

  [[nodiscard]] std::string in_longest_code(ThreadId thread) const {
    const std::string_view code = longest_code(thread);
    return code.empty() ? "" : fmt::format(" in {}", code);
  }

  const CallTree& paths_;
  Rank& rank_;
  const Shard& shard_;
  Table<ThreadId, std::vector<Interval>> timed_;  // the waits that ran out of time
  std::map<ThreadId, std::vector<WokenCall>> woken_by_;
  std::map<ThreadId, ThreadId> last_signals_;   // who ended a thread's last wait for a signal
  std::map<ThreadId, Time> last_device_waits_;  // when their calls returned
  std::map<ThreadId, double> listening_;        // the share of its life
};

}  // namespace

void find_unordered_waits(const SyncPoints& sync_points, const CallTree& paths, Rank& rank, Health& health) {
  if (!rank.shard->wakeups.empty()) Pacing{sync_points, paths, rank}.find(health);
}

}  // namespace hetscope
