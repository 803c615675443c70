#include "kernel_replay/cuda/surroundings.hpp"

#include <algorithm>
#include <bit>

#include "kernel_replay/addresses.hpp"

namespace hetscope::kernel_replay::cuda {
namespace {

bool lies_in(const std::map<CUdeviceptr, std::size_t>& allocations, CUdeviceptr address) {
  const auto next = allocations.upper_bound(address);
  return next != allocations.begin() && address - std::prev(next)->first <= std::prev(next)->second;
}

/// As Grace Hopper and kernels with HMM do.
bool device_reaches_pageable_memory() {
  CUdevice device = 0;
  int reaches = 0;
  driver().cuCtxGetDevice(&device);
  driver().cuDeviceGetAttribute(&reaches, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
  return reaches != 0;
}

bool is_pageable(std::uintptr_t word) {
  unsigned type = 0;
  return looks_like_pointer(word) &&
         driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, word) != CUDA_SUCCESS;
}

}  // namespace

Surroundings::Reach Surroundings::reach_of(const Launch& launch) const {
  const std::optional<std::vector<std::uintptr_t>> words = launch.argument_words();
  if (device_reaches_pageable_memory() && (!words || std::ranges::any_of(*words, is_pageable)))
    return Reach::pageable;
  const auto is_shared = [&](std::uintptr_t word) { return lies_in(managed, word) || lies_in(pinned, word); };
  const bool shares = words ? std::ranges::any_of(*words, is_shared) : !managed.empty() || !pinned.empty();
  return shares ? Reach::managed_or_pinned : Reach::none;
}

void Surroundings::note(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  // A capture is over even if its end fails.
  if (call == CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture ||
      call == CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz) {
    captures = std::max(captures - 1, 0);
    return;
  }
  if (*static_cast<const CUresult*>(data.functionReturnValue) != CUDA_SUCCESS) return;
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged: {
      const auto& given = *static_cast<const cuMemAllocManaged_params*>(data.functionParams);
      managed[*given.dptr] = given.bytesize;
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
      managed.erase(static_cast<const cuMemFree_v2_params*>(data.functionParams)->dptr);
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2: {
      const auto& given = *static_cast<const cuMemAllocHost_v2_params*>(data.functionParams);
      pinned[std::bit_cast<CUdeviceptr>(*given.pp)] = given.bytesize;
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc: {
      const auto& given = *static_cast<const cuMemHostAlloc_params*>(data.functionParams);
      pinned[std::bit_cast<CUdeviceptr>(*given.pp)] = given.bytesize;
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2: {
      const auto& given = *static_cast<const cuMemHostRegister_v2_params*>(data.functionParams);
      if ((given.Flags & (CU_MEMHOSTREGISTER_READ_ONLY | CU_MEMHOSTREGISTER_IOMEMORY)) == 0)
        pinned[std::bit_cast<CUdeviceptr>(given.p)] = given.bytesize;
      reaches_peers |= (given.Flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0;
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister:
      pinned.erase(*static_cast<const CUdeviceptr*>(data.functionParams));  // the only parameter
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuCtxEnablePeerAccess:
    case CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemImportFromShareableHandle: reaches_peers = true; break;
    default: ++captures;
  }
}

/// In a cubin, printf is the symbol vprintf, and each kernel has a section .text.SYMBOL.
void Surroundings::note(const CUpti_ModuleResourceData& module) {
  constexpr std::string_view prefix = ".text.";
  const std::string_view cubin{module.pCubin, module.pCubin != nullptr ? module.cubinSize : 0};
  if (cubin.find("vprintf") == std::string_view::npos) return;
  for (std::size_t at = 0; (at = cubin.find(prefix, at)) != std::string_view::npos;) {
    at += prefix.size();
    printers.emplace(cubin.substr(at, cubin.find('\0', at) - at));
  }
}

}  // namespace hetscope::kernel_replay::cuda
