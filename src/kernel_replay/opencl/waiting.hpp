#pragma once

#include <chrono>

#include "kernel_replay/opencl/launch.hpp"

// Any kernel may be waiting for what the program does after its launch, so no wait for one is without an end.

namespace hetscope::kernel_replay::opencl {

/// Tells when a command has had its time, from the first look at it.
class Patience {
 public:
  enum class Verdict : std::uint8_t { ended, wait_on, give_up };
  Verdict look_at(cl_event event);

 private:
  cl_int status_ = CL_COMPLETE;
  std::chrono::steady_clock::time_point since_;
};

/// Thrown for a pass that does not end. Its memory was as the program left it, so it serves as the program's
/// own launch.
struct Overdue {
  std::shared_ptr<_cl_event> event;
};

/// Waits for a kernel, and returns its time; none if it failed. Throws Overdue.
std::optional<Duration> time_to_end(cl_event event, cl_command_queue queue);

}  // namespace hetscope::kernel_replay::opencl
