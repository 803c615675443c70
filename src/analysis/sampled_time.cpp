#include "analysis/sampled_time.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace hetscope {
namespace {

/// With fewer samples than this, a stretch's own would bias the shares of what alternates in it.
constexpr int periods_to_stand_alone = 4;

struct Pool {
  std::vector<Interval> stretches;
  std::vector<Sample> samples;
  std::vector<Sample> samples_of_long;  ///< stand in if the short stretches caught none
};

/// The paths before and after (none at the ends of the thread's life), and the number of busy devices.
using PoolKey = std::tuple<PathId, PathId, int>;

/// Lays the stretches end to end, and gives each sample in turn a part as large as its weight.
void divide(std::span<const Interval> stretches, std::span<const Sample> samples, Timeline& timeline) {
  Duration total{};
  Duration on_cpu{};
  Duration off_cpu{};
  for (const Interval stretch : stretches) total += stretch.length();
  for (const Sample& sample : samples) (sample.state == ThreadState::running ? on_cpu : off_cpu) += sample.weight;
  // No sample sees a thread that is ready but has no core, and that time belongs to the code that it runs.
  const double stretch_factor = std::max(1.0, ratio(total - off_cpu, on_cpu));
  const auto weight_of = [&](const Sample& sample) {
    return static_cast<double>(sample.weight.count()) * (sample.state == ThreadState::running ? stretch_factor : 1);
  };
  double weights = 0;
  for (const Sample& sample : samples) weights += weight_of(sample);

  auto stretch = stretches.begin();
  Time now = stretch->begin;
  double weight_so_far = 0;
  Duration given{};
  for (const Sample& sample : samples) {
    weight_so_far += weight_of(sample);
    const Duration share{std::llround(weight_so_far / weights * static_cast<double>(total.count()))};
    const Duration until = &sample == &samples.back() ? total : std::min(share, total);
    while (given < until) {
      if (now == stretch->end) now = (++stretch)->begin;
      const Duration length = std::min(until - given, stretch->end - now);
      timeline.push_back({{now, now + length}, sample.path, true, sample.state});
      now += length;
      given += length;
    }
  }
}

class Divider {
 public:
  Divider(const Thread& thread, std::span<const IntervalSet* const> busy_devices, Timeline& timeline)
      : thread_(thread), busy_devices_(busy_devices), timeline_(timeline) {}

  void add_gap(Interval gap, PathId before, PathId after) {
    if (gap.empty()) return;
    std::vector<std::pair<Time, int>> changes{{gap.end, 0}};
    for (const IntervalSet* busy : busy_devices_) {
      for (const Interval part : busy->parts_in(gap)) {
        changes.emplace_back(part.clip(gap).begin, +1);
        changes.emplace_back(part.clip(gap).end, -1);
      }
    }
    std::ranges::sort(changes);
    int busy = 0;
    for (const auto& [time, change] : changes) {
      if (gap.begin < time) add_stretch({gap.begin, time}, pools_[{before, after, busy}]);
      gap.begin = time;
      busy += change;
    }
  }

  void divide_pools(CallTree& paths) {
    for (auto& [key, pool] : pools_) {
      if (pool.stretches.empty()) continue;
      if (pool.samples.empty()) pool.samples = std::move(pool.samples_of_long);
      if (pool.samples.empty()) pool.samples.push_back({.weight = Duration{1}, .path = unsampled_path(key, paths)});
      divide(pool.stretches, pool.samples, timeline_);
    }
  }

 private:
  void add_stretch(Interval stretch, Pool& pool) {
    const std::span samples{std::ranges::lower_bound(thread_.samples, stretch.begin, {}, &Sample::time),
                            std::ranges::lower_bound(thread_.samples, stretch.end, {}, &Sample::time)};
    const bool stands_alone =
        !samples.empty() && stretch.length() >= periods_to_stand_alone * thread_.sample_period;
    std::vector<Sample>& kept = stands_alone ? pool.samples_of_long : pool.samples;
    kept.insert(kept.end(), samples.begin(), samples.end());
    if (stands_alone) {
      divide({&stretch, 1}, samples, timeline_);
    } else {
      pool.stretches.push_back(stretch);
    }
  }

  /// With no sample at all, only the function around both calls is known.
  static PathId unsampled_path(const PoolKey& key, CallTree& paths) {
    const auto& [before, after, busy] = key;
    const PathId caller =
        before && after ? paths.common_caller(paths.parent(before), paths.parent(after)) : CallTree::root;
    return paths.child(caller, "[unsampled]");
  }

  const Thread& thread_;
  std::span<const IntervalSet* const> busy_devices_;
  Timeline& timeline_;
  std::map<PoolKey, Pool> pools_;
};

}  // namespace

void add_sampled_time(const Thread& thread, std::span<const IntervalSet* const> busy_devices, CallTree& paths,
                      Timeline& timeline) {
  Timeline sampled;
  Divider divider{thread, busy_devices, sampled};
  Slice last{.time = {thread.life.begin, thread.life.begin}};
  for (const Slice& slice : timeline) {
    divider.add_gap({last.time.end, slice.time.begin}, last.path, slice.path);
    last = slice;
  }
  divider.add_gap({last.time.end, thread.life.end}, last.path, {});
  divider.divide_pools(paths);

  timeline.insert(timeline.end(), sampled.begin(), sampled.end());
  std::ranges::sort(timeline, {}, [](const Slice& slice) { return slice.time.begin; });
}

}  // namespace hetscope
