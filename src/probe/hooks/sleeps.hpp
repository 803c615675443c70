#pragma once

#include "probe/thread_waits.hpp"

namespace hetscope::probe {

/// A thread that submits tasks may poll for them between sleeps. Samples cannot tell that from one long
/// sleep.
template <class Sleep>
auto time_sleep(Sleep sleep) {
  ThreadLog* log = log_for_waits();
  if (log == nullptr || !log->submits_tasks) return sleep();
  const Time begin = now();
  const auto result = sleep();
  record_wait(*log, "sleep", {begin, now()}, format::Reason::slept);
  return result;
}

}  // namespace hetscope::probe
