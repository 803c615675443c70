#pragma once

#include <map>
#include <optional>

#include "analysis/thresholds.hpp"
#include "report/assumptions.hpp"
#include "trace/call_tree.hpp"

namespace hetscope {

/// The loops of queries of one thread that end at one path, and whether they wait or work.
struct LoopSite {
  std::size_t loops = 0;
  std::size_t failures = 0;
  std::size_t repeats = 0;  ///< of queries about finished work, while it waits for nothing else
  Duration time{};
  Duration rounds{};    ///< the sum of one of each loop
  Duration in_tasks{};  ///< of those that the loops launch
  Duration work{};
  Duration unknown{};
  std::map<PathId, Duration> body;  ///< the code of that work
  Duration elsewhere{};             ///< as much of that as it surely runs outside the loops too
  std::size_t working = 0;          ///< the loops with work
  std::size_t idle_tails = 0;       ///< those that idle after it
  bool gives_up = false;

  [[nodiscard]] bool retries() const { return failures >= thresholds::fewest_retries * loops; }
  [[nodiscard]] bool asks_again() const { return repeats >= loops; }
  [[nodiscard]] bool keeps_device_busy() const { return in_tasks > time / thresholds::poll_task_part; }
  [[nodiscard]] bool keeps_host_busy() const { return work > (time - unknown) / thresholds::busy_loop_part; }
  [[nodiscard]] bool ends_idle() const { return working == 0 || 2 * idle_tails > working; }
  /// Work that goes on after the success has to be done in any case. A loop that mostly rests has time to
  /// spare.
  [[nodiscard]] bool goes_on() const {
    return asks_again() || (ratio(work, time - unknown) > thresholds::majority &&
                            elsewhere > thresholds::most_rounds_outside * rounds);
  }
  /// Work that ends by itself is probably needed.
  [[nodiscard]] bool runs_out() const { return keeps_host_busy() && (gives_up || ends_idle()); }
  [[nodiscard]] bool waits() const { return !goes_on() && !keeps_device_busy() && !runs_out(); }

  [[nodiscard]] std::optional<Assumption> doubt() const {
    if (goes_on()) return {};
    if (!waits()) return Assumption::work_is_optional;
    if (keeps_host_busy()) return Assumption::work_is_needed;
    const bool pauses = time > thresholds::poll_loop_work * static_cast<Duration::rep>(failures);
    return gives_up && pauses ? std::optional{Assumption::fixed_rounds} : std::nullopt;
  }
};

}  // namespace hetscope
