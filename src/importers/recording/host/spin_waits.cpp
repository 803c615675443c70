#include "importers/recording/host/spin_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "importers/common/spin_calls.hpp"
#include "importers/common/spin_evidence.hpp"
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
  std::map<PathId, std::size_t> sleeping;  ///< likewise
  Duration asleep{};
  Silences silences;
};

bool is_asleep(const CallTree& paths, const Sample& sample) {
  return sample.state != ThreadState::running && ends_in(paths, sample.path, frame_names::Parts<1>{"sleep"});
}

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
      if (narrow_to_spinning(thread, stretches)) {
        const PathId loop = paths_.in_program(commonest(stretches.spinning));
        for (const auto& [time, task] : stretches.candidates) found.push_back({time, id, loop, task});
      } else if (polls(stretches)) {
        const PathId loop = paths_.in_program(commonest(stretches.sleeping));
        for (const Silence& own : stretches.silences.ended)
          found.push_back({own.until_task_ends(), id, loop, own.task});
      }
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
      if (!is_asleep(paths_, sample)) continue;
      ++stretches.sleeping[sample.path];
      stretches.asleep += sample.weight;
    }
    stretches.silences.time += time.length();
    const auto end_of = [&](TaskId task) { return shard_.tasks[task].time.end; };
    const auto later = std::ranges::upper_bound(by_end_, time.end, {}, end_of);
    if (later == by_end_.begin() || end_of(later[-1]) <= time.begin) return;
    stretches.candidates.push_back({{time.begin, end_of(later[-1])}, later[-1]});
    // Where the device is still busy, some task always ends just before.
    const bool is_last = later == by_end_.end() || shard_.tasks[*later].time.begin > time.end;
    const CallId launch = shard_.tasks[later[-1]].launch;
    if (is_last && launch && shard_.calls[launch].thread == id)
      stretches.silences.ended.emplace_back(shard_, time, later[-1]);
  }

  /// Samples do not tell a loop of short sleeps from one of a fixed length, but the times do.
  static bool polls(const Stretches& stretches) {
    return ratio(stretches.asleep, stretches.silences.time) >= least_spinning_for_task &&
           stretches.silences.suggest_waiting();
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

void infer_spin_waits(Shard& shard, CallTree& paths, Health& health) {
  if (shard.tasks.empty()) return;
  std::optional<SpinFinder> finder;
  std::vector<SpinWait> waits;
  for (const ThreadId id : shard.threads.ids()) {
    const Thread& thread = shard.threads[id];
    const auto spins = [&](const Sample& sample) {
      return is_spinning(paths, sample.path) || is_asleep(paths, sample);
    };
    if (thread.spans.empty() || std::ranges::none_of(thread.samples, spins)) continue;
    if (!finder) finder.emplace(shard, paths);
    finder->find(id, waits);
  }
  add_spin_calls(std::move(waits), shard, paths, health);
}

}  // namespace hetscope::recording
