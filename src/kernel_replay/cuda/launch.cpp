#include "kernel_replay/cuda/launch.hpp"

#include <algorithm>
#include <span>

#include "kernel_replay/addresses.hpp"

namespace hetscope::kernel_replay::cuda {
namespace {

template <class Parameters>
Launch launch_of(const void* given, bool is_per_thread) {
  const auto& call = *static_cast<const Parameters*>(given);
  Launch launch{.function = call.f, .arguments = call.kernelParams};
  if constexpr (requires { call.config; }) {
    if (call.config != nullptr) launch.shape = *call.config;
  } else {
    launch.shape = {call.gridDimX,  call.gridDimY,  call.gridDimZ,       call.blockDimX,
                    call.blockDimY, call.blockDimZ, call.sharedMemBytes, call.hStream};
  }
  if constexpr (requires { call.extra; }) {
    launch.extra = call.extra;
  } else {
    launch.is_cooperative = true;
  }
  if (is_per_thread && launch.shape.hStream == nullptr) launch.shape.hStream = CU_STREAM_PER_THREAD;
  return launch;
}

}  // namespace

CUresult Launch::repeat() const {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  CUlaunchConfig again = shape;
  if (is_cooperative) {
    again.attrs = &cooperative;
    again.numAttrs = 1;
  }
  return driver().cuLaunchKernelEx(&again, function, arguments, extra);
}

std::optional<std::vector<std::uintptr_t>> Launch::argument_words() const {
  if (arguments == nullptr) {
    const char* packed = nullptr;
    std::size_t size = 0;
    for (void* const* option = extra; option != nullptr && *option != CU_LAUNCH_PARAM_END; option += 2) {
      if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(option[1]);
      if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const std::size_t*>(option[1]);
    }
    return words_in(std::span{packed, packed != nullptr ? size : 0});
  }
  std::vector<std::uintptr_t> words;
  for (Driver::ParamInfo* const get : driver().param_info) {
    if (get == nullptr) return std::nullopt;
    std::size_t index = 0;
    for (std::size_t offset = 0, size = 0; get(function, index, &offset, &size) == CUDA_SUCCESS; ++index)
      std::ranges::copy(words_in(std::span{static_cast<const char*>(arguments[index]), size}),
                        std::back_inserter(words));
    if (index > 0) break;
  }
  return words;
}

std::optional<Launch> launch_in(CUpti_CallbackId call, const void* parameters) {
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel: return launch_of<cuLaunchKernel_params>(parameters, false);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
      return launch_of<cuLaunchKernel_ptsz_params>(parameters, true);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
      return launch_of<cuLaunchKernelEx_params>(parameters, false);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
      return launch_of<cuLaunchKernelEx_ptsz_params>(parameters, true);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
      return launch_of<cuLaunchCooperativeKernel_params>(parameters, false);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return launch_of<cuLaunchCooperativeKernel_ptsz_params>(parameters, true);
    default: return std::nullopt;
  }
}

}  // namespace hetscope::kernel_replay::cuda
