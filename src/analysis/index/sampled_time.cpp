#include "analysis/index/sampled_time.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>

#include "analysis/index/preemption.hpp"
#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

struct Pool {
  std::vector<Interval> short_stretches;
  std::vector<Interval> long_stretches;
  std::vector<Interval> preempted_starts;  ///< of those, where the code before them may be of another range
  Duration time{};                         ///< of both, without preemptions
  std::vector<Sample> samples_of_short;
  std::vector<Sample> samples_of_long;  ///< stand in if the short stretches caught none
};

std::span<const Sample> samples_in(std::span<const Sample> samples, Interval stretch) {
  const std::size_t first =
      count_leading(samples, [&](const Sample& own) { return own.time < stretch.begin; });
  return samples.first(count_leading(samples, [&](const Sample& own) { return own.time < stretch.end; }))
      .subspan(first);
}

/// A running sample weighs CPU time and a blocked one wall-clock time. What neither saw, such as a
/// hypervisor's time or preemptions that were not recorded, belongs to the code that the thread runs.
void add_time_without_core(Pool& pool) {
  Duration unblocked = pool.time;
  Duration on_cpu{};
  const std::array all_samples{std::span{pool.samples_of_short}, std::span{pool.samples_of_long}};
  for (const Sample& sample : all_samples | std::views::join) {
    if (sample.state == ThreadState::running) {
      on_cpu += sample.weight;
    } else {
      unblocked -= sample.weight;
    }
  }
  if (unblocked <= on_cpu) return;
  for (Sample& sample : all_samples | std::views::join) {
    if (sample.state == ThreadState::running) sample.weight = scaled(sample.weight, ratio(unblocked, on_cpu));
  }
}

/// Lays the stretches end to end, and gives each sample in turn a part as large as its weight.
void divide(std::span<const Interval> stretches, std::span<const Sample> samples, PoolId pool,
            Timeline& timeline) {
  Duration total{};
  Duration weights{};
  for (const Interval stretch : stretches) total += stretch.length();
  for (const Sample& sample : samples) weights += sample.weight;

  auto stretch = stretches.begin();
  Time now = stretch->begin;
  Duration weight_so_far{};
  Duration given{};
  for (const Sample& sample : samples) {
    weight_so_far += sample.weight;
    const Duration until =
        &sample == &samples.back() ? total : std::min(scaled(total, ratio(weight_so_far, weights)), total);
    while (given < until) {
      if (now == stretch->end) now = (++stretch)->begin;
      const Duration length = std::min(until - given, stretch->end - now);
      timeline.push_back(Slice{{now, now + length}, sample.path, true, sample.use, sample.state, pool});
      now += length;
      given += length;
    }
  }
}

class Divider {
 public:
  Divider(const Thread& thread, const Cuts& cuts, const IntervalSet& preempted, Timeline& timeline)
      : thread_(thread),
        preempted_(preempted),
        busy_devices_(cuts.busy_devices),
        wakeups_(cuts.wakeups),
        failed_tests_(cuts.failed_tests),
        timeline_(timeline),
        ranges_(exact_timeline(thread.ranges)) {}

  /// The gaps must come in their order.
  void add_gap(Interval gap, PathId before, PathId after) {
    Surroundings key{.before = before,
                     .after = after,
                     .follows_failed_test = std::ranges::binary_search(failed_tests_, gap.begin)};
    for (; !wakeups_.empty() && wakeups_.front() < gap.end; wakeups_ = wakeups_.subspan(1)) {
      if (wakeups_.front() <= gap.begin) continue;
      key.ends_in_wakeup = true;
      cut_at_ranges({gap.begin, wakeups_.front()}, key);
      gap.begin = wakeups_.front();
      key = {before, after, true};
    }
    cut_at_ranges(gap, key);
  }

  void divide_pools(CallTree& paths, PoolKinds& kinds) {
    for (auto& [key, pool] : pools_) {
      add_time_without_core(pool);
      divide_long_stretches(key, pool, kinds);
      for (const Interval time : pool.preempted_starts)
        timeline_.push_back(Slice{time, unsampled_path(key, paths), true, CpuUse::preempted});
      if (pool.short_stretches.empty()) continue;
      std::vector<Sample>& samples =
          pool.samples_of_short.empty() ? pool.samples_of_long : pool.samples_of_short;
      const PoolId id = pool.short_stretches.size() > 1
                            ? kinds.add({{key, thread_.sample_period}, !samples.empty()})
                            : PoolId::none;
      if (samples.empty()) samples.push_back({.path = unsampled_path(key, paths)});
      divide(pool.short_stretches, samples, id, timeline_);
    }
  }

 private:
  /// Those that recur with a like length, and have few samples each, pool them for replays.
  void divide_long_stretches(const Surroundings& key, const Pool& pool, PoolKinds& kinds) {
    std::map<int, std::vector<Interval>> by_length;
    for (const Interval stretch : pool.long_stretches)
      by_length[std::ilogb(ratio(stretch.length(), thread_.sample_period))].push_back(stretch);
    for (const auto& [power, stretches] : by_length) {
      const bool is_pooled = stretches.size() >= thresholds::fewest_pooled_stretches &&
                             std::ldexp(1, power) < thresholds::periods_to_replay_alone;
      const PoolId id = is_pooled ? kinds.add({{key, thread_.sample_period, power}}) : PoolId::none;
      for (const Interval stretch : stretches)
        divide(preempted_.gaps(stretch), samples_in(pool.samples_of_long, stretch), id, timeline_);
    }
  }

  void cut_at_ranges(Interval gap, const Surroundings& key) {
    for (const Slice& range : slices_in(ranges_, gap)) {
      cut_at_tasks({gap.begin, range.time.begin}, key, {});
      cut_at_tasks(range.time.clip(gap), key, range.path);
      gap.begin = range.time.end;
    }
    cut_at_tasks(gap, key, {});
  }

  void cut_at_tasks(Interval gap, Surroundings key, PathId range) {
    if (gap.empty()) return;
    key.range = range;
    std::vector<std::pair<Time, int>>& changes = changes_;
    changes.assign({{gap.end, 0}});
    for (const IntervalSet* busy : busy_devices_) {
      for (const Interval part : busy->parts_in(gap)) {
        changes.emplace_back(part.clip(gap).begin, +1);
        changes.emplace_back(part.clip(gap).end, -1);
      }
    }
    std::ranges::sort(changes);
    for (const auto& [time, change] : changes) {
      if (gap.begin < time) add_stretch({gap.begin, time}, pools_[key]);
      gap.begin = time;
      key.busy_devices += change;
    }
  }

  void add_stretch(Interval stretch, Pool& pool) const {
    const std::span<const Sample> samples = samples_in(thread_.samples, stretch);
    const Duration time = stretch.length() - preempted_.overlap(stretch);
    const bool is_long =
        !samples.empty() && time >= thresholds::periods_to_stand_alone * thread_.sample_period;
    pool.time += time;
    if (const auto parts = preempted_.parts_in(stretch);
        !ranges_.empty() && !parts.empty() && parts.front().begin <= stretch.begin)
      pool.preempted_starts.push_back(parts.front().clip(stretch));
    if (is_long) {
      pool.long_stretches.push_back(stretch);
    } else {
      preempted_.visit_gaps(stretch, [&](Interval part) { pool.short_stretches.push_back(part); });
    }
    std::ranges::copy(samples, std::back_inserter(is_long ? pool.samples_of_long : pool.samples_of_short));
  }

  /// With no sample at all, only the range or the function around both calls is known.
  [[nodiscard]] PathId unsampled_path(const Surroundings& key, CallTree& paths) const {
    if (key.range) return key.range;
    PathId caller = key.before && key.after
                        ? paths.common_caller(paths.parent(key.before), paths.parent(key.after))
                        : CallTree::root;
    for (PathId path = caller; !ranges_.empty() && path != CallTree::root; path = paths.parent(path)) {
      if (paths.frame(path).is_range) caller = paths.parent(path);
    }
    return paths.child(caller, frame_names::unsampled);
  }

  const Thread& thread_;
  const IntervalSet& preempted_;
  std::span<const IntervalSet* const> busy_devices_;
  std::span<const Time> wakeups_;  // that are yet to come
  std::span<const Time> failed_tests_;
  Timeline& timeline_;
  Timeline ranges_;
  std::map<Surroundings, Pool> pools_;
  std::vector<std::pair<Time, int>> changes_;  // of the number of busy devices, in the gap at hand
};

}  // namespace

void add_sampled_time(const Thread& thread, const Cuts& cuts, CallTree& paths, PoolKinds& pools,
                      Timeline& timeline) {
  const IntervalSet preempted = place_preemptions(thread, timeline);
  Timeline sampled;
  sampled.reserve(timeline.size() + thread.samples.size() + preempted.parts().size() + 1);
  Divider divider{thread, cuts, preempted, sampled};
  Slice last{.time = {thread.life.begin, thread.life.begin}};
  for (const Slice& slice : timeline) {
    divider.add_gap({last.time.end, slice.time.begin}, last.path, slice.path);
    last = slice;
  }
  divider.add_gap({last.time.end, thread.life.end}, last.path, {});
  divider.divide_pools(paths, pools);

  sort_runs(sampled, {}, [](const Slice& slice) { return slice.time.begin; });
  timeline = merge_and_mark(timeline, sampled, preempted);
}

}  // namespace hetscope
