#pragma once

#include <optional>

#include "counters/result.hpp"
#include "kernel_replay/cuda/driver.hpp"

namespace hetscope::kernel_replay::cuda {

/// Any of the driver's launches, in the form of cuLaunchKernelEx.
struct Launch {
  CUlaunchConfig shape{};  ///< its stream is never the thread's default by a null
  CUfunction function = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  bool is_cooperative = false;  ///< though its attributes do not say so

  [[nodiscard]] CUresult repeat() const;
  /// What may be pointers among its arguments. None if the driver cannot tell their sizes.
  [[nodiscard]] std::optional<std::vector<std::uintptr_t>> argument_words() const;
  [[nodiscard]] counters::Extent group() const { return {shape.blockDimX, shape.blockDimY, shape.blockDimZ}; }
  [[nodiscard]] counters::Extent items() const {
    return {group()[0] * shape.gridDimX, group()[1] * shape.gridDimY, group()[2] * shape.gridDimZ};
  }
};

inline constexpr auto launch_calls = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz});

/// None if it is no launch.
std::optional<Launch> launch_in(CUpti_CallbackId call, const void* parameters);

}  // namespace hetscope::kernel_replay::cuda
