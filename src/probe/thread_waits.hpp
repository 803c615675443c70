#pragma once

#include "format/thread_records.hpp"
#include "probe/log/thread_log.hpp"
#include "probe/wakers.hpp"

// A wait for another thread is recorded once it is over. Until then the probe holds nothing, so the thread
// may be cancelled, take signals and be sampled as anywhere else.

namespace hetscope::probe {

/// Recording a wait for a lock or a signal would add over 3% to a shorter one, which is left to the samples.
inline constexpr Duration shortest_wait = 10us;

/// The calling thread's log, unless it is a runtime's thread or inside a call that is recorded as a whole.
/// It begins no log: that would call malloc, whose locks may be the caller.
inline ThreadLog* log_of_program() {
  ThreadLog* log = own_log;
  const bool is_program = log != nullptr && log->role != format::Role::device_runtime &&
                          log->busy.load(std::memory_order_relaxed) == 0;
  return is_program ? log : nullptr;
}

/// The OpenMP runtime's own sleeps are part of its barriers.
inline ThreadLog* log_for_waits() {
  ThreadLog* log = log_of_program();
  return log != nullptr && log->team.waits_in == Construct::none ? log : nullptr;
}

/// With a name, it gets the thread's stack, which ends in that.
void record_wait(ThreadLog& log, std::string_view name, Interval time, format::Reason reason,
                 Field partner = 0, Time woken = {});
/// Adds it if the waker came during it. Otherwise that was in another process, or there was none.
void record_woken_wait(ThreadLog& log, std::string_view name, Interval time, format::Reason reason,
                       Waker waker);
void record_milestone(ThreadLog& log, Time time, format::Milestone milestone, Field subject = 0);

}  // namespace hetscope::probe
