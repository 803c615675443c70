#pragma once

#include "probe/thread_waits.hpp"

namespace hetscope::probe {

/// `reaped` makes the child's pid of the result: 0 if it is unknown, and none if no child has ended. Also a
/// call that returns at once is recorded: it would wait if its caller were faster.
template <class Wait, class Reaped>
int wait_for_child(Wait wait, Reaped reaped) {
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return wait();
  const Time begin = now();
  const int result = wait();
  if (const std::optional<pid_t> child = reaped(result))
    record_wait(*log, "child wait", {begin, now()}, format::Reason::reaped, static_cast<Field>(*child));
  return result;
}

/// For system and pclose.
template <class Wait>
int wait_for_shell(Wait wait) {
  return wait_for_child(wait, [](int status) { return status != -1 ? std::optional{0} : std::nullopt; });
}

}  // namespace hetscope::probe
