#include "analysis/steady/main_loop.hpp"

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

/// Launches with the same one count as the same.
using KeyId = Id<struct KeyTag>;
using Places = std::vector<std::size_t>;

struct MainLoop {
  Places starts;
  std::size_t last = 0;
  std::size_t regular_keys = 0;
  std::size_t regular_launches = 0;

  [[nodiscard]] std::size_t launches() const { return last + 1 - starts.front(); }
};

/// By how many launches the repetitions that an anchor cuts usually differ from the one before.
std::size_t unevenness(const Places& anchor) {
  if (anchor.size() <= thresholds::fewest_repetitions) return 0;
  std::vector<std::size_t> differences;
  for (std::size_t i = 2; i < anchor.size(); ++i) {
    const auto [fewer, more] = std::minmax({anchor[i] - anchor[i - 1], anchor[i - 1] - anchor[i - 2]});
    differences.push_back(more - fewer);
  }
  const auto median = differences.begin() + (std::ssize(differences) - 1) / 2;
  std::ranges::nth_element(differences, median);
  return *median;
}

class LoopFinder {
 public:
  template <class KeyOf>
  LoopFinder(const Rank& rank, std::span<const Launch> sequence, const KeyOf& key_of)
      : rank_(rank), sequence_(sequence), kernel_time_before_{Duration{}} {
    std::unordered_map<std::invoke_result_t<KeyOf, PathId>, KeyId> ids;
    keys_.reserve(sequence.size());
    kernel_time_before_.reserve(sequence.size() + 1);
    for (const Launch& launch : sequence) {
      KeyId& id = ids[key_of(launch.path)];
      if (!id) id = places_.add({});
      places_[id].push_back(keys_.size());
      keys_.push_back(id);
      kernel_time_before_.push_back(kernel_time_before_.back() + launch.kernel_time);
      end_ = launch.done;
    }
    for (const Task& task : rank.shard->tasks) end_ = std::max(end_, task.is_work() ? task.time.end : end_);
  }

  [[nodiscard]] std::optional<MainLoop> find() const {
    std::vector<MainLoop> loops;
    for (const Places* anchor : anchors()) {
      if (MainLoop loop = around(without_early_uses(*anchor)); is_main(loop))
        loops.push_back(std::move(loop));
    }
    const auto is_pair = [](const MainLoop& loop) {
      return loop.starts.size() < thresholds::fewest_repetitions;
    };
    const bool has_more = !std::ranges::all_of(loops, is_pair);
    std::erase_if(loops, [&](const MainLoop& loop) {
      return is_pair(loop) &&
             (has_more || loop.regular_keys < thresholds::fewest_launches_of_two_repetitions);
    });
    if (loops.empty()) return {};
    const auto most_keys =
        static_cast<double>(std::ranges::max_element(loops, {}, &MainLoop::regular_keys)->regular_keys);
    return std::move(*std::ranges::max_element(loops, {}, [&](const MainLoop& loop) {
      return static_cast<double>(loop.regular_keys) >= thresholds::inner_loop_share * most_keys
                 ? loop.starts.size()
                 : 0;
    }));
  }

 private:
  /// The larger of the shares of all launches, and of all kernels' time, from one place up to another.
  [[nodiscard]] double weight(std::size_t first, std::size_t last) const {
    return std::max(
        static_cast<double>(last + 1 - first) / static_cast<double>(keys_.size()),
        ratio(kernel_time_before_[last + 1] - kernel_time_before_[first], kernel_time_before_.back()));
  }

  /// For each number of launches, the one that recurs over the most work. If its place in a step changes, as
  /// with sweeps that take turns to be first, one that keeps its place goes before it. A loop of copies only
  /// sets up or saves, unless there is no kernel at all.
  [[nodiscard]] std::vector<const Places*> anchors() const {
    struct Recurring {
      const Places* widest = nullptr;
      double weight = 0;
      std::vector<const Places*> keys;
    };
    const bool has_kernels = std::ranges::any_of(sequence_, &Launch::has_kernel);
    std::map<std::size_t, Recurring> by_count;
    for (const Places& places : places_) {
      if (places.size() < 2 || sequence_[places.front()].has_kernel != has_kernels) continue;
      // The last repetition follows the last of the places.
      const auto count = static_cast<double>(places.size());
      const double own = weight(places.front(), places.back());
      if (own * count / (count - 1) * 2 * thresholds::main_loop_part < 1) continue;
      Recurring& recurring = by_count[places.size()];
      recurring.keys.push_back(&places);
      if (own > recurring.weight) std::tie(recurring.widest, recurring.weight) = std::pair{&places, own};
    }
    std::multimap<std::size_t, const Recurring*, std::greater<>> commonest;
    for (const auto& [count, recurring] : by_count) commonest.emplace(recurring.keys.size(), &recurring);
    std::vector<const Places*> chosen;
    for (const auto& [keys, recurring] : commonest | std::views::take(thresholds::most_anchors)) {
      if (const std::size_t uneven = unevenness(*recurring->widest); uneven > 0) {
        const Places* evenest =
            std::ranges::min(recurring->keys, {}, [](const Places* places) { return unevenness(*places); });
        if (2 * unevenness(*evenest) < uneven) chosen.push_back(evenest);
      }
      chosen.push_back(recurring->widest);
    }
    return chosen;
  }

  /// A step's kernel may also run during set-up. What follows such a launch lacks the launches of a step, or
  /// has them only at its end. A first step that loads and tunes its kernels has them all along.
  [[nodiscard]] Places without_early_uses(const Places& anchor) const {
    if (anchor.size() <= thresholds::fewest_repetitions) return anchor;
    const auto keys_in = [&](std::size_t first, std::size_t end) {
      const std::span<const KeyId> keys = std::span{keys_}.subspan(first, end - first);
      return std::set<KeyId>{keys.begin(), keys.end()};
    };
    const std::size_t middle = anchor.size() / 2;
    std::set<KeyId> usual = keys_in(anchor[middle - 1], anchor[middle]);
    std::erase_if(usual, [&](KeyId key) { return places_[key].size() <= middle; });
    const std::size_t period = anchor[middle] - anchor[middle - 1];
    const auto has_a_step = [&](std::size_t first, std::size_t last) {
      const auto found =
          std::ranges::count_if(keys_in(first, last + 1), [&](KeyId key) { return usual.contains(key); });
      return static_cast<double>(found) >= thresholds::regular_share * static_cast<double>(usual.size());
    };
    auto first = anchor.begin();
    for (std::size_t left = std::min(middle - 1, thresholds::most_early_uses); left > 0; --left, ++first) {
      const bool is_long = first[1] - first[0] > 2 * period && usual.size() > 1;
      if (has_a_step(first[0], first[1]) && !(is_long && has_a_step(first[1] - period, first[1]))) break;
    }
    return {first, anchor.end()};
  }

  /// How often a key is launched from one place up to just before another.
  [[nodiscard]] std::size_t count_in(KeyId key, std::size_t first, std::size_t end) const {
    const Places& places = places_[key];
    return static_cast<std::size_t>(std::ranges::lower_bound(places, end) -
                                    std::ranges::lower_bound(places, first));
  }

  /// Whether a copy at the edge of a loop of kernels is one more than the next repetition inwards has. Then
  /// it loads the input or reads the result, although it looks like the copies of a step.
  [[nodiscard]] bool is_extra_copy(std::size_t place, std::size_t anchor,
                                   std::pair<std::size_t, std::size_t> own,
                                   std::pair<std::size_t, std::size_t> neighbour) const {
    const KeyId key = keys_[place];
    return sequence_[anchor].has_kernel && !sequence_[place].has_kernel &&
           count_in(key, own.first, own.second) > count_in(key, neighbour.first, neighbour.second);
  }

  /// How many launches of a step come before its anchor.
  [[nodiscard]] std::size_t lead_of(const Places& anchor) const {
    Table<KeyId, std::size_t> left(places_.size());
    for (std::size_t place = anchor[0] + 1; place < anchor[1]; ++place) ++left[keys_[place]];
    std::size_t first = anchor[0];
    for (; first > 0 && left[keys_[first - 1]] > 0; --first) --left[keys_[first - 1]];
    while (is_extra_copy(first, anchor[0], {first, anchor[0]}, {anchor[1] - (anchor[0] - first), anchor[1]}))
      ++first;
    return anchor[0] - first;
  }

  [[nodiscard]] MainLoop around(const Places& anchor) const {
    struct Presence {
      std::size_t repetitions = 0;
      std::size_t latest = 0;
    };
    Table<KeyId, Presence> presence(places_.size());
    for (std::size_t i = 1; i < anchor.size(); ++i) {
      for (std::size_t place = anchor[i - 1]; place < anchor[i]; ++place) {
        Presence& own = presence[keys_[place]];
        if (std::exchange(own.latest, i) != i) ++own.repetitions;
      }
    }

    MainLoop loop{.last = anchor.back()};
    const std::size_t lead = lead_of(anchor);
    for (std::size_t i = 0; i < anchor.size(); ++i)
      loop.starts.push_back(std::max(anchor[i] - lead, i == 0 ? 0 : anchor[i - 1] + 1));
    const std::size_t recurring = anchor.size() > thresholds::fewest_repetitions ? 2 : 1;
    while (loop.last + 1 < keys_.size() && presence[keys_[loop.last + 1]].repetitions >= recurring)
      ++loop.last;
    while (is_extra_copy(loop.last, anchor.back(), {loop.starts.back(), loop.last + 1},
                         {loop.starts[anchor.size() - 2], loop.starts.back()}))
      --loop.last;

    const auto repetitions = static_cast<double>(anchor.size() - 1);
    for (const KeyId key : places_.ids()) {
      const std::size_t launches = count_in(key, loop.starts.front(), loop.last + 1);
      if (launches < 2 ||
          static_cast<double>(presence[key].repetitions) < thresholds::regular_share * repetitions)
        continue;
      ++loop.regular_keys;
      loop.regular_launches += launches;
    }
    return loop;
  }

  [[nodiscard]] Duration without_first_uses(Interval time) const {
    return time.length() - first_use_time(rank_, time);
  }

  /// The time that leads up to read-backs before a place, if they are a loop of their own.
  [[nodiscard]] Duration read_backs_before(std::size_t end) const {
    Duration time{};
    std::uint64_t count = 0;
    for (std::size_t place = 1; place < end; ++place) {
      if (!sequence_[place].reads_back || !sequence_[place - 1].reads_back) continue;
      time += sequence_[place].done - sequence_[place - 1].done;
      ++count;
    }
    return count < thresholds::fewest_rounds ? Duration{} : time;
  }

  [[nodiscard]] Time second_begins(const MainLoop& loop) const {
    return std::max(sequence_[loop.starts[1] - 1].done, sequence_[loop.starts[1]].time.begin);
  }

  /// Whether its repetitions are alike: in their launches, in that no later one has most of the kernels'
  /// time, and in that the first uses come to an end.
  [[nodiscard]] bool is_regular(const MainLoop& loop) const {
    const Duration all = sequence_[loop.last].done - second_begins(loop);
    for (std::size_t i = 1; i < loop.starts.size() && loop.starts.size() > 2; ++i) {
      const std::size_t end = i + 1 < loop.starts.size() ? loop.starts[i + 1] : loop.last + 1;
      if (ratio(kernel_time_before_[end] - kernel_time_before_[loop.starts[i]], all) > thresholds::most_of)
        return false;
    }
    const Interval late{sequence_[loop.starts[loop.starts.size() / 2]].time.begin, sequence_[loop.last].done};
    return ratio(first_use_time(rank_, late), late.length()) < thresholds::first_use_excess &&
           static_cast<double>(loop.regular_launches) >=
               thresholds::least_regular_launches * static_cast<double>(loop.launches());
  }

  /// Whether kernels outside the loop come near its own in both number and time, as another variant's do.
  [[nodiscard]] bool has_twin(const MainLoop& loop) const {
    const auto kernels_in = [](std::span<const Launch> launches) {
      return std::ranges::count_if(launches, &Launch::has_kernel);
    };
    const auto own = kernels_in(sequence_.subspan(loop.starts.front(), loop.launches()));
    const Duration own_time = kernel_time_before_[loop.last + 1] - kernel_time_before_[loop.starts.front()];
    return thresholds::main_loop_part * (kernels_in(sequence_) - own) > own &&
           thresholds::other_phase_part * (kernel_time_before_.back() - own_time) > own_time;
  }

  /// The time of a few kernels that run only before a loop of many rounds, unless they dwarf it.
  [[nodiscard]] Duration initialisation(const MainLoop& loop, Duration inside) const {
    const std::size_t first = loop.starts.front();
    const auto kernels =
        static_cast<std::size_t>(std::ranges::count_if(sequence_.first(first), &Launch::has_kernel));
    const bool is_set_up = kernels <= thresholds::most_early_uses &&
                           loop.starts.size() >= thresholds::fewest_rounds &&
                           kernel_time_before_[first] < thresholds::initialisation_factor * inside;
    return is_set_up ? kernel_time_before_[first] : Duration{};
  }

  /// Before the loop, only kernels and read-backs count against it: the rest is set-up. Its first repetition
  /// may hold some of that, and so counts as a mean one.
  [[nodiscard]] bool is_main(const MainLoop& loop) const {
    const std::size_t first = loop.starts.front();
    const auto count = static_cast<double>(loop.starts.size());
    const Duration inside =
        scaled(without_first_uses({second_begins(loop), sequence_[loop.last].done}), count / (count - 1));
    const Duration after = without_first_uses({sequence_[loop.last].done, end_});
    const Duration before =
        kernel_time_before_[first] - initialisation(loop, inside) + read_backs_before(first);
    const Duration kernels_after = kernel_time_before_.back() - kernel_time_before_[loop.last + 1];
    return thresholds::main_loop_part * weight(first, loop.last) >= 1 && inside > before + after &&
           inside > thresholds::other_phase_part * (before + kernels_after) && is_regular(loop) &&
           !has_twin(loop);
  }

  const Rank& rank_;
  std::span<const Launch> sequence_;
  Time end_;  // of the last launch or task
  std::vector<KeyId> keys_;
  Table<KeyId, Places> places_;
  std::vector<Duration> kernel_time_before_;  // each place, and the end
};

/// Repetitions that run side by side, as on several streams, have no times of their own, and so count as one.
/// They are those that end together. Returns the starts that remain.
Places join_concurrent(const MainLoop& loop, std::span<const Launch> sequence) {
  std::vector<Interval> times(loop.starts.size(), never);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::size_t end = i + 1 < times.size() ? loop.starts[i + 1] : loop.last + 1;
    for (const Launch& launch : sequence.subspan(loop.starts[i], end - loop.starts[i]))
      times[i] = times[i].hull(launch.tasks);
    if (times[i].empty()) return loop.starts;
  }
  const Duration pace = (times.back().end - times.front().begin) / std::ssize(times);
  Places starts{loop.starts.front()};
  for (std::size_t i = 1; i < times.size(); ++i) {
    const Duration apart = std::chrono::abs(times[i].end - times[i - 1].end);
    if (thresholds::concurrent_end_part * apart >= std::min({pace, times[i].length(), times[i - 1].length()}))
      starts.push_back(loop.starts[i]);
  }
  const auto joined = static_cast<double>(times.size() - starts.size());
  return joined >= thresholds::least_concurrent_share * static_cast<double>(times.size()) ? starts
                                                                                          : loop.starts;
}

}  // namespace

std::vector<Step> find_repetitions(const Rank& rank, const CallTree& paths,
                                   std::span<const Launch> sequence) {
  std::optional<MainLoop> loop = LoopFinder{rank, sequence, [](PathId path) { return path; }}.find();
  // Ranges that carry the step's number give each step call paths of its own.
  if (!loop) loop = LoopFinder{rank, sequence, [&](PathId path) { return &paths.frame(path); }}.find();
  if (!loop) {
    // Each message of a step may come twice in a row, as where mpi4py sends an object's size and then its
    // bytes.
    std::vector<Launch> single{sequence.begin(), sequence.end()};
    single.erase(std::ranges::unique(single, {}, &Launch::path).begin(), single.end());
    return rank.shard->tasks.empty() && single.size() < sequence.size()
               ? find_repetitions(rank, paths, single)
               : std::vector<Step>{};
  }

  const Places starts = join_concurrent(*loop, sequence);
  if (starts.size() < std::min(loop->starts.size(), thresholds::fewest_repetitions)) return {};
  const Launch& last = sequence[loop->last];
  std::vector<Step> steps;
  steps.reserve(starts.size());
  for (const std::size_t start : starts) {
    const Time begin = sequence[start].time.begin;
    if (!steps.empty()) steps.back().time.end = begin;
    steps.push_back({last.thread, {begin, last.time.end}});
  }
  return steps;
}

void extend_last_repetition(const Rank& rank, const CallTree& paths, std::span<Step> steps, Time tasks_end) {
  if (steps.size() < 2 || !steps.back().thread) return;
  Interval& last = steps.back().time;
  std::vector<Duration> lengths;
  for (const Step& step : steps.first(steps.size() - 1)) lengths.push_back(step.time.length());
  const Interval rest{last.end, std::min(tasks_end, last.begin + median(std::move(lengths)))};
  if (rest.empty()) return;

  const Timeline& timeline = rank.timelines[steps.back().thread];
  // Samples seldom hit the same place of a library twice.
  const auto code_of = [&](const Slice& slice) {
    return slice.is_sampled ? paths.in_program(slice.path) : slice.path;
  };
  std::unordered_set<PathId> known;
  for (const Slice& slice : slices_in(timeline, {steps.front().time.begin, last.begin}))
    known.insert(code_of(slice));
  for (const Slice& slice : slices_in(timeline, rest)) {
    if (!known.contains(code_of(slice))) return;
    last.end = std::min(slice.time.end, rest.end);
  }
}

}  // namespace hetscope
