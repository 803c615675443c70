#include "importers/common/spin_evidence.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace hetscope {
namespace {

using namespace std::chrono_literals;

/// Work hardly ever ends within this part of its length after a task.
constexpr double unlikely_lag = 1.0 / 200;
/// A thread takes about as long to see a flag at one place as at another.
constexpr Duration like_lags = 500ns;
/// So many silences can show that they keep pace with their tasks.
constexpr std::size_t fewest_paced_spins = 8;
/// How much the lag may change with the time that the task takes. Work that grows with its task could pass
/// for a spin, so a lag that has room for work must be steadier.
constexpr Duration longest_reaction = 20us;
constexpr double steepest_reaction = 1.0 / 2;
constexpr double steepest_lag = 1.0 / 10;

Duration quartile_of(std::span<const Silence> silences, int number, Duration Silence::* figure) {
  std::vector<Duration> all;
  std::ranges::transform(silences, std::back_inserter(all), figure);
  return quartile(all, number);
}

/// Whether the thread goes on later by as much as its task ends later. The lag of work would shrink instead.
/// This compares the silences whose tasks have less time left with the others.
bool keeps_pace(std::vector<Silence> silences) {
  if (silences.size() < fewest_paced_spins) return false;
  std::ranges::stable_sort(silences, {}, &Silence::left);
  const auto rise_of = [&](Duration Silence::* figure) {
    const std::size_t half = silences.size() / 2;
    return quartile_of(std::span{silences}.last(half), 2, figure) -
           quartile_of(std::span{silences}.first(half), 2, figure);
  };
  // Older traces have only whole microseconds, which hide small differences.
  const bool is_rounded =
      std::ranges::all_of(silences, [](const Silence& own) { return own.lag % 1us == 0us; });
  const Duration spread = quartile_of(silences, 3, &Silence::lag) - quartile_of(silences, 1, &Silence::lag);
  const Duration two_errors = scaled(spread, 4 / std::sqrt(silences.size())) + (is_rounded ? 1us : 0us);
  const bool is_reaction = median_lag(silences) <= longest_reaction;
  // In a loop on a timer, only the silence's begin varies, and its end follows the timer.
  const Duration delay = std::min(rise_of(&Silence::left), rise_of(&Silence::turnaround));
  return std::chrono::abs(rise_of(&Silence::lag)) + two_errors <
         scaled(delay, is_reaction ? steepest_reaction : steepest_lag);
}

/// Whether most of the time is in silences that go on for at most that part of their length after their task.
bool end_within(const Silences& silences, double part) {
  Duration prompt{};
  for (const Silence& own : silences.ended) {
    if (ratio(std::max(own.lag, longest_head_start), own.time().length()) <= part)
      prompt += own.time().length();
  }
  return ratio(prompt, silences.time) >= least_spinning_share;
}

bool end_after_tasks(const Silences& silences) {
  return end_within(silences, INFINITY);
}

Time launch_of(const Shard& shard, const Task& task) {
  return task.launch ? shard.calls[task.launch].time.end : task.time.begin;
}

}  // namespace

Silence::Silence(const Shard& shard, Interval time, TaskId ended)
    : begin(time.begin),
      left(shard.tasks[ended].time.end - time.begin),
      lag(time.length() - left),
      turnaround(begin + left - launch_of(shard, shard.tasks[ended])),
      task(ended) {}

bool Silences::prove_waiting() const {
  return end_within(*this, unlikely_lag) || (end_after_tasks(*this) && keeps_pace(ended));
}

bool Silences::suggest_waiting() const {
  return end_within(*this, suspicious_lag) || prove_waiting();
}

bool Silences::lag_by(Duration lag) const {
  return end_after_tasks(*this) && std::chrono::abs(median_lag(ended) - lag) <= like_lags;
}

Duration median_lag(std::span<const Silence> silences) {
  return quartile_of(silences, 2, &Silence::lag);
}

}  // namespace hetscope
