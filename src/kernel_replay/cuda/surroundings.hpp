#pragma once

#include <array>
#include <map>
#include <set>
#include <string>

#include "kernel_replay/cuda/launch.hpp"

namespace hetscope::kernel_replay::cuda {

/// What the program's other calls mean for the replay of its kernels.
struct Surroundings {
  static constexpr auto calls = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz, CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture,
       CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz, CUPTI_DRIVER_TRACE_CBID_cuCtxEnablePeerAccess,
       CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle_v2, CUPTI_DRIVER_TRACE_CBID_cuMemImportFromShareableHandle,
       CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2,
       CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2, CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc,
       CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost, CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2,
       CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister});

  /// At the end of one of those.
  void note(CUpti_CallbackId call, const CUpti_CallbackData& data);
  void note(const CUpti_ModuleResourceData& module);

  /// Which of the host's memory a launch's arguments lead to.
  enum class Reach : std::uint8_t { none, managed_or_pinned, pageable };
  [[nodiscard]] Reach reach_of(const Launch& launch) const;

  int captures = 0;  ///< under way; waiting for the device would break them
  bool reaches_peers = false;
  std::map<CUdeviceptr, std::size_t> managed;
  std::map<CUdeviceptr, std::size_t> pinned;
  std::set<std::string, std::less<>> printers;  ///< the symbols of kernels whose modules call printf
};

}  // namespace hetscope::kernel_replay::cuda
