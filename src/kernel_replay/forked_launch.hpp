#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "hetscope/launch_abi.h"

namespace hetscope::kernel_replay {

/// A copy of this process that runs a launch of launch.hpp when asked. A lambda is any code of the host: it
/// may write to globals, print, or share its buffers with other threads. In the copy none of that reaches
/// the program, whose memory therefore needs no restoring.
class ForkedLaunch {
 public:
  /// `reset` runs in the copy, and brings its buffers back to the start. Throws std::runtime_error.
  ForkedLaunch(const HetscopeLaunch& launch, const std::function<void()>& reset, Duration patience);
  ForkedLaunch(const ForkedLaunch&) = delete;
  ForkedLaunch& operator=(const ForkedLaunch&) = delete;
  ~ForkedLaunch();

  /// Of the copy.
  [[nodiscard]] const std::vector<pid_t>& workers() const { return workers_; }
  void restore();
  /// None if the copy has crashed, or has not answered in time.
  std::optional<Duration> run();
  [[nodiscard]] bool is_overdue() const { return is_overdue_; }

 private:
  void start(const HetscopeLaunch& launch, const std::function<void()>& reset);
  void end() const;
  bool receive(void* bytes, std::size_t size);

  Duration patience_;
  pid_t process_ = -1;
  int socket_ = -1;
  std::vector<pid_t> workers_;
  bool is_overdue_ = false;
};

}  // namespace hetscope::kernel_replay
