#include "analysis/steady/warm_up.hpp"

#include <cmath>
#include <set>

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

std::span<const Launch> launches_in(std::span<const Launch> sequence, Interval time) {
  const auto first_from = [&](Time from) {
    return sequence.data() +
           count_leading(sequence, [&](const Launch& own) { return own.time.begin < from; });
  };
  return {first_from(time.begin), first_from(time.end)};
}

std::vector<TimedStep> pace(const Rank& rank, std::span<const Launch> sequence, std::span<const Step> steps) {
  std::vector<TimedStep> timed;
  timed.reserve(steps.size());
  Time reach = Time::min();
  for (const Step& step : steps) {
    const std::span<const Launch> launches = launches_in(sequence, step.time);
    Interval time{std::max(step.time.begin, reach), step.time.end};
    if (!launches.empty()) time.end = std::max(time.end, launches.back().done);
    if (timed.empty() && !launches.empty()) {
      // In the first step, host and device cannot overlap with the step before, which does not make it slow.
      const Time started = std::min(time.end - step.time.length(), launches.front().tasks.begin);
      time.begin = std::max({time.begin, started, rank.earlier_work.end});
    }
    reach = std::max(reach, time.end);
    timed.push_back({time.empty() ? step.time : time});
  }
  return timed;
}

/// What the steps after the warm-up take.
struct Norm {
  Duration usual{};
  Duration slow{};
  bool is_sure = false;
};

/// `lengths` are sorted.
Norm norm_of(std::span<const Duration> lengths) {
  const auto quantile = [&](double share) {
    return lengths.begin()[std::lround(share * static_cast<double>(lengths.size() - 1))];
  };
  return {quantile(0.5), quantile(thresholds::slow_quantile), lengths.size() > 1};
}

/// Whether a step takes longer because it launches the next one's kernels far more often. That is work, and
/// no warm-up.
bool does_more(std::span<const Launch> own, std::span<const Launch> next, Duration excess) {
  if (own.size() <= 2 * next.size()) return false;
  std::set<PathId> usual;
  for (const Launch& launch : next) usual.insert(launch.path);
  Duration kernel_time{};
  for (const Launch& launch : own)
    kernel_time += usual.contains(launch.path) ? launch.kernel_time : Duration{};
  return 2 * kernel_time > excess;
}

std::size_t count_warm_up(const Rank& rank, std::span<const Launch> sequence, std::span<const Step> steps,
                          std::span<const TimedStep> timed, Basis basis) {
  const std::span<const TimedStep> whole = whole_steps(timed, basis);
  const auto has_first_uses = [&](std::size_t index, Duration usual) {
    const Duration excess = timed[index].time.length() - usual;
    return ratio(excess, usual) > thresholds::first_use_excess &&
           2 * first_use_time(rank, steps[index].time) > excess;
  };
  if (whole.size() < 2)
    return basis == Basis::repetitions && has_first_uses(0, timed.back().time.length()) ? 1 : 0;

  const std::size_t most = std::min(
      {whole.size() - 1, std::max<std::size_t>(whole.size() / 2, 2), thresholds::most_warm_up_steps});
  std::vector<Duration> lengths;  // of the steps after the warm-up
  lengths.reserve(whole.size());
  for (const TimedStep& step : whole.subspan(most + 1)) lengths.push_back(step.time.length());
  std::ranges::sort(lengths);
  for (std::size_t count = most; count > 0; --count) {
    const Duration length = whole[count].time.length();
    lengths.insert(std::ranges::upper_bound(lengths, length), length);
    const Norm norm = norm_of(lengths);
    const auto is_slow = [&](std::size_t index) {
      const Duration excess = timed[index].time.length() - norm.usual;
      return ratio(excess, norm.usual) > thresholds::warm_up_excess * (norm.is_sure ? 1 : 2) &&
             excess > thresholds::warm_up_factor * (norm.slow - norm.usual) &&
             !does_more(launches_in(sequence, steps[index].time), launches_in(sequence, steps[count].time),
                        excess);
    };
    // A framework may compile only at a function's second or third call.
    if (has_first_uses(count - 1, norm.usual) ||
        std::ranges::all_of(std::views::iota(std::size_t{0}, count), is_slow))
      return count;
  }
  return 0;
}

}  // namespace

std::vector<TimedStep> time_steps(const Rank& rank, std::span<const Launch> sequence,
                                  std::span<const Step> steps, Basis basis) {
  if (steps.empty()) return {};
  std::vector<TimedStep> timed = pace(rank, sequence, steps);
  const std::size_t warm_up = basis == Basis::region ? 0 : count_warm_up(rank, sequence, steps, timed, basis);
  for (TimedStep& step : std::span{timed}.first(warm_up)) step.is_warm_up = true;
  return timed;
}

std::span<const TimedStep> whole_steps(std::span<const TimedStep> steps, Basis basis) {
  if (steps.size() < 2) return steps;
  const bool is_stub =
      steps.back().time.length() < steps[steps.size() - 2].time.length() / thresholds::cut_step_part;
  return basis == Basis::repetitions || is_stub ? steps.first(steps.size() - 1) : steps;
}

}  // namespace hetscope
