#include "probe/opencl/task_times.hpp"

#include "probe/api_call.hpp"
#include "probe/opencl/dispatch.hpp"
#include "probe/opencl/info.hpp"
#include "probe/poller.hpp"
#include "probe/session.hpp"

namespace hetscope::probe::opencl {
namespace {

void on_complete(cl_event event, cl_int status, void* command) {
  const auto stamp = [&](cl_profiling_info name) {
    return info<cl_ulong>(next().clGetEventProfilingInfo, event, name);
  };
  const cl_ulong queued = stamp(CL_PROFILING_COMMAND_QUEUED);
  const cl_ulong start = stamp(CL_PROFILING_COMMAND_START);
  const cl_ulong end = stamp(CL_PROFILING_COMMAND_END);
  // A command without a Task record is reported as untimed.
  if (status == CL_COMPLETE && 0 < queued && queued <= start && start <= end) {
    record(format::Task{address_of(command), queued, start - queued, end - start});
  }
  next().clReleaseEvent(event);
  --open_tasks;
}

/// The commands that the poller looks after, in the order of their launches.
class PolledCommands {
 public:
  std::atomic<bool> is_open = false;

  /// False if there is no room.
  bool add(cl_event event, Field command) {
    for (std::size_t index = added_; is_open && index - taken_ < slots_.size();) {
      if (!added_.compare_exchange_weak(index, index + 1)) continue;
      Slot& slot = slots_[index % slots_.size()];
      slot.command = command;
      slot.event = event;
      return true;
    }
    return false;
  }

  /// It stops at the first that has not ended, except in the last round.
  void poll(bool is_last) {
    if (is_last) is_open = false;
    for (; taken_ != added_; ++taken_) {
      Slot& slot = slots_[taken_ % slots_.size()];
      cl_event event = slot.event;
      const cl_int status =
          event != nullptr ? info<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
                           : CL_QUEUED;
      if (status > CL_COMPLETE && !is_last) return;
      if (status <= CL_COMPLETE) on_complete(event, status, std::bit_cast<void*>(slot.command));
      slot.event = nullptr;
    }
  }

 private:
  struct Slot {
    Field command;
    std::atomic<cl_event> event;  // null until it is filled
  };

  std::atomic<std::size_t> added_ = 0;
  std::atomic<std::size_t> taken_ = 0;
  std::array<Slot, 1U << 15U> slots_{};
};

constinit PolledCommands polled;
constinit Poller poller{[](bool is_last) { polled.poll(is_last); }, 1s};

}  // namespace

void time_command(cl_event event, Field command) {
  // Registered this late, it runs before the destructors of the runtime, whose threads must still work.
  static constinit std::atomic<bool> awaits_at_exit = false;
  if (!awaits_at_exit && !awaits_at_exit.exchange(true)) std::atexit(await_open_tasks);

  ++open_tasks;
  if (polled.add(event, command) ||
      next().clSetEventCallback(event, CL_COMPLETE, on_complete, std::bit_cast<void*>(command)) == CL_SUCCESS)
    return;
  next().clReleaseEvent(event);
  --open_tasks;
}

void avoid_callbacks() {
  static constinit std::atomic<bool> has_begun = false;
  if (has_begun.exchange(true)) return;
  polled.is_open = true;
  poller.start();
}

}  // namespace hetscope::probe::opencl
