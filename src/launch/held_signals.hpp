#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>

namespace hetscope {

using Deadline = std::chrono::steady_clock::time_point;

/// Holds back the signals that ask this process to end, so that it can put its children in order first. The
/// process must have one thread.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release(); }

  /// Sleeps until a child ends or such a signal comes, and at most until then.
  void pause(Deadline deadline = Deadline::max());
  /// The signal that has come, or zero.
  [[nodiscard]] int received();
  /// If one has come, the process dies of it now.
  void release() const;

  /// Forks a child that gets the signal `when_orphaned` if this process dies. Throws std::system_error.
  [[nodiscard]] static pid_t fork_child(int when_orphaned);

 private:
  sigset_t held_{};
  sigset_t blocked_before_{};
  int received_ = 0;
};

}  // namespace hetscope
