#include "kernel_replay/opencl/waiting.hpp"

#include <condition_variable>

#include "kernel_replay/session.hpp"

namespace hetscope::kernel_replay::opencl {
namespace {

using namespace std::chrono_literals;

/// A runtime may compile a kernel before it starts it.
constexpr int patience_before_start = 6;

struct Signal {
  std::mutex mutex;
  std::condition_variable has_come;
  std::uint64_t count = 0;
};
Signal& ends = *new Signal;

void announce_end(cl_event /*event*/, cl_int /*status*/, void* /*unused*/) {
  std::unique_lock lock{ends.mutex};
  ++ends.count;
  lock.unlock();
  ends.has_come.notify_all();
}

}  // namespace

Patience::Verdict Patience::look_at(cl_event event) {
  const auto status = info<cl_int>(real.clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, event);
  if (status <= CL_COMPLETE) return Verdict::ended;
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(status_, status) != status) since_ = now;
  const auto limit = Session::get().request().patience * (status == CL_RUNNING ? 1 : patience_before_start);
  return now - since_ < limit ? Verdict::wait_on : Verdict::give_up;
}

std::optional<Duration> time_to_end(cl_event event, cl_command_queue queue) {
  real.clSetEventCallback(event, CL_COMPLETE, announce_end, nullptr);
  real.clFlush(queue);
  std::uint64_t seen = 0;
  for (Patience patience;;) {
    const Patience::Verdict verdict = patience.look_at(event);
    if (verdict == Patience::Verdict::ended) break;
    if (verdict == Patience::Verdict::give_up) {
      real.clRetainEvent(event);
      throw Overdue{{event, Release{}}};  // NOLINT(bugprone-std-exception-baseclass): it is no error
    }
    std::unique_lock lock{ends.mutex};
    ends.has_come.wait_for(lock, 100ms, [&] { return ends.count != seen; });
    seen = ends.count;
  }
  return real.clWaitForEvents(1, &event) == CL_SUCCESS ? time_of(event) : std::nullopt;
}

}  // namespace hetscope::kernel_replay::opencl
