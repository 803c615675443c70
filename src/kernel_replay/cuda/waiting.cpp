#include "kernel_replay/cuda/waiting.hpp"

#include <algorithm>
#include <thread>

#include "kernel_replay/session.hpp"

namespace hetscope::kernel_replay::cuda {

using namespace std::chrono_literals;

std::optional<CUstream> OpenWork::stream_of(CUpti_CallbackId call, const void* parameters) {
  const bool is_per_thread = std::ranges::count(per_thread_calls, call) > 0;
  if (!is_per_thread && std::ranges::count(calls, call) == 0) return std::nullopt;
  const bool is_graph = call == calls.back() || call == per_thread_calls.back();
  CUstream stream = is_graph ? static_cast<const cuGraphLaunch_params*>(parameters)->hStream
                             : *static_cast<const CUstream*>(parameters);  // the others begin with it
  return stream == nullptr && is_per_thread ? CU_STREAM_PER_THREAD : stream;
}

void OpenWork::forget_ended() {
  for (; !events_.empty() && driver().cuEventQuery(events_.front()) != CUDA_ERROR_NOT_READY;
       events_.pop_front()) {
    driver().cuEventDestroy(events_.front());
    is_overdue_ = false;
  }
}

void OpenWork::add(CUstream stream) {
  forget_ended();
  CUevent event = nullptr;
  if (driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return;
  driver().cuEventRecord(event, stream);
  events_.push_back(event);
}

bool OpenWork::await() {
  std::size_t left = 0;
  std::chrono::steady_clock::time_point deadline;
  for (auto nap = 20us; forget_ended(), !events_.empty(); nap = std::min(nap + nap / 4, 2000us)) {
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(left, events_.size()) != events_.size())
      deadline = now + Session::get().request().patience;
    is_overdue_ |= now > deadline;
    if (is_overdue_) return false;
    std::this_thread::sleep_for(nap);
  }
  return true;
}

}  // namespace hetscope::kernel_replay::cuda
