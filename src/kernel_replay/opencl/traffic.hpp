#pragma once

#include <mutex>
#include <shared_mutex>

#include "kernel_replay/opencl/api.hpp"

// A counted kernel runs alone: other commands would be counted with it, and a restore would undo their
// writes. But waiting for them hangs a program whose commands wait for the host, so these hooks also know
// when they do.

namespace hetscope::kernel_replay::opencl {

void hook_traffic(cl_icd_dispatch& table);

/// While it lives, the thread may add a command to the queue.
class Passage {
 public:
  explicit Passage(cl_command_queue queue);

 private:
  std::shared_lock<std::shared_timed_mutex> lock_;
};

/// While it lives, all the program's commands have ended and no thread adds one; unless there is an obstacle.
class Standstill {
 public:
  Standstill();
  /// Why the thread must not wait for the device now.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  std::unique_lock<std::shared_timed_mutex> lock_;
  std::string obstacle_;
};

/// For a kernel that is left to run: a standstill waits for it only as long as it has patience.
void note_launch(cl_event event);

/// The number of unfinished kernels that may be waiting for the host.
void count_talkers(int change);

}  // namespace hetscope::kernel_replay::opencl
