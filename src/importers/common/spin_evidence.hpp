#pragma once

#include <vector>

#include "trace/trace.hpp"

// Tells from the times alone whether a thread waits for a task, or works beside it.

namespace hetscope {

/// A thread may seem to go on before its task ends, since a kernel sets the flag first, and since the two
/// clocks differ.
inline constexpr Duration longest_head_start = std::chrono::microseconds{5};
/// Of the silent time at one place.
inline constexpr double least_spinning_share = 2.0 / 3;
/// Work seldom ends within this part of its length after a task.
inline constexpr double suspicious_lag = 1.0 / 20;

/// A stretch of a thread without a call, in which a task ends.
struct Silence {
  Silence(const Shard& shard, Interval time, TaskId ended);

  [[nodiscard]] Interval time() const { return {begin, begin + left + lag}; }
  [[nodiscard]] Interval until_task_ends() const { return time().clip({begin, begin + left}); }

  Time begin;
  Duration left;        ///< until the task ends
  Duration lag;         ///< from then until the thread goes on
  Duration turnaround;  ///< of the task, from its launch to its end
  TaskId task;
};

/// The silences at one place of a program.
struct Silences {
  Duration time{};             ///< of all, also those in which no task ends
  std::vector<Silence> ended;  ///< by a task

  /// They end too promptly for chance, or keep pace with their tasks.
  [[nodiscard]] bool prove_waiting() const;
  /// That is enough where there are other signs of waiting.
  [[nodiscard]] bool suggest_waiting() const;
  [[nodiscard]] bool lag_by(Duration lag) const;
};

Duration median_lag(std::span<const Silence> silences);

}  // namespace hetscope
