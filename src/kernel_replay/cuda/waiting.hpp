#pragma once

#include <array>
#include <deque>
#include <optional>

#include "kernel_replay/cuda/driver.hpp"

// Any work of the device may be waiting for what the program does next, and cuCtxSynchronize has no limit.

namespace hetscope::kernel_replay::cuda {

/// The work of a context that nobody has waited for. No capture may be under way.
class OpenWork {
 public:
  /// Besides launches, these calls add work that may wait for the host.
  static constexpr auto calls = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback,
       CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2, CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue64_v2,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBatchMemOp_v2, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch});
  static constexpr auto per_thread_calls = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz, CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue64_v2_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBatchMemOp_v2_ptsz, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz});
  /// None if the call is none of those.
  static std::optional<CUstream> stream_of(CUpti_CallbackId call, const void* parameters);

  /// All that is in the stream now.
  void add(CUstream stream);
  /// False if a piece does not end within the request's patience. For that one it does not wait again.
  bool await();

 private:
  void forget_ended();

  std::deque<CUevent> events_;
  bool is_overdue_ = false;  // the oldest
};

}  // namespace hetscope::kernel_replay::cuda
