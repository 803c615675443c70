#include "importers/recording/host/spin_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "importers/common/spin_calls.hpp"
#include "trace/waiting_paths.hpp"

namespace hetscope::recording {
namespace {

/// Of the spinning between two calls, the part that must lie right before the end of a task.
constexpr double least_spinning_for_task = 0.7;
/// Fewer may lie there by chance.
constexpr std::size_t fewest_spinning_samples = 5;

/// From the end of a call to the end of the last task that ends before the next call.
struct SpinCandidate {
  Interval time;
  TaskId task;
};

/// The stretches of a thread between the same two call paths. Each may be too short for a sample.
struct Stretches {
  std::vector<SpinCandidate> candidates;
  std::map<PathId, std::size_t> spinning;  ///< samples, in all of them
};

PathId commonest(const std::map<PathId, std::size_t>& samples) {
  return std::ranges::max_element(samples, {}, [](const auto& own) { return own.second; })->first;
}

class SpinFinder {
 public:
  SpinFinder(const Shard& shard, const CallTree& paths) : shard_(shard), paths_(paths) {
    for (const TaskId id : shard.tasks.ids()) {
      if (shard.tasks[id].is_work()) by_end_.push_back(id);
    }
    std::ranges::stable_sort(by_end_, {}, [&](TaskId id) { return shard.tasks[id].time.end; });
  }

  void find(ThreadId id, std::vector<SpinWait>& found) {
    const Thread& thread = shard_.threads[id];
    std::map<std::pair<PathId, PathId>, Stretches> alike;
    Span last{{thread.life.begin, thread.life.begin}};
    for (const Span& span : thread.spans) {
      if (span.time.begin < last.time.end) continue;
      add(id, {last.time.end, span.time.begin}, alike[{last.path, span.path}]);
      last = span;
    }
    add(id, {last.time.end, thread.life.end}, alike[{last.path, {}}]);
    for (Stretches& stretches : alike | std::views::values) {
      if (!narrow_to_spinning(thread, stretches)) continue;
      const PathId loop = paths_.in_program(commonest(stretches.spinning));
      for (const auto& [time, task] : stretches.candidates) found.push_back({time, id, loop, task});
    }
  }

 private:
  static std::span<const Sample> taken_in(const Thread& thread, Interval time) {
    return {std::ranges::lower_bound(thread.samples, time.begin, {}, &Sample::time),
            std::ranges::lower_bound(thread.samples, time.end, {}, &Sample::time)};
  }

  void add(ThreadId id, Interval time, Stretches& stretches) const {
    if (time.empty()) return;
    for (const Sample& sample : taken_in(shard_.threads[id], time)) {
      if (is_spinning(paths_, sample.path)) ++stretches.spinning[sample.path];
    }
    const auto end_of = [&](TaskId task) { return shard_.tasks[task].time.end; };
    const auto later = std::ranges::upper_bound(by_end_, time.end, {}, end_of);
    if (later == by_end_.begin() || end_of(later[-1]) <= time.begin) return;
    stretches.candidates.push_back({{time.begin, end_of(later[-1])}, later[-1]});
  }

  /// Takes the work off the start of each candidate. Returns whether what remains holds the spinning.
  bool narrow_to_spinning(const Thread& thread, Stretches& stretches) const {
    std::size_t all = 0;
    for (const std::size_t count : stretches.spinning | std::views::values) all += count;
    if (all < fewest_spinning_samples) return false;
    Duration sampled{};
    Duration spinning{};
    for (const SpinCandidate& candidate : stretches.candidates) {
      for (const Sample& sample : taken_in(thread, candidate.time)) {
        sampled += sample.weight;
        if (is_spinning(paths_, sample.path)) spinning += sample.weight;
      }
    }
    double held = 0;
    for (auto& [time, task] : stretches.candidates) {
      time.begin = time.end - scaled(time.length(), ratio(spinning, sampled));
      for (const Sample& sample : taken_in(thread, time)) held += is_spinning(paths_, sample.path) ? 1 : 0;
    }
    return held >= least_spinning_for_task * static_cast<double>(all);
  }

  const Shard& shard_;
  const CallTree& paths_;
  std::vector<TaskId> by_end_;
};

}  // namespace

void add_sleeps(const ProcessLog& log, const AddedThreads& added, Teams& teams, const CallTree& paths,
                Sleeps& sleeps) {
  for (const auto& [number, id] : added.ids) {
    for (const format::Wait& wait : log.threads.at(number).waits) {
      if (wait.reason != format::Reason::slept) continue;
      const Interval time = to_interval(wait.begin, wait.duration);
      sleeps[id].push_back({time, paths.in_program(teams.path_of(wait.stack, number, time.begin))});
    }
  }
}

void infer_spin_waits(const Sleeps& sleeps, Shard& shard, CallTree& paths, Health& health) {
  if (shard.tasks.empty()) return;
  infer_polling_waits(sleeps, shard, paths, health);
  std::optional<SpinFinder> finder;
  std::vector<SpinWait> waits;
  for (const ThreadId id : shard.threads.ids()) {
    const Thread& thread = shard.threads[id];
    const auto spins = [&](const Sample& sample) { return is_spinning(paths, sample.path); };
    if (thread.spans.empty() || std::ranges::none_of(thread.samples, spins)) continue;
    if (!finder) finder.emplace(shard, paths);
    finder->find(id, waits);
  }
  add_spin_calls(std::move(waits), shard, paths, health);
}

}  // namespace hetscope::recording
