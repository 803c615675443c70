#pragma once

#include <cstdint>
#include <string_view>

#include "trace/trace.hpp"

namespace hetscope {

/// What a call of CUDA's runtime, CUDA's driver or HIP does.
enum class CudaCall : std::uint8_t {
  launch_kernel,
  launch,  ///< of a graph, or an asynchronous copy or memset
  blocking_copy,
  wait_device,
  wait_stream,
  wait_event,
  query,
  record_event,
  stream_wait,
  allocate,
  free,
  free_async,
  load_module,
  other,
};

CudaCall classify_cuda_call(std::string_view name);
Meaning meaning_of(CudaCall call);

/// Whether a call waits for the copy that it starts.
bool copy_blocks(std::string_view call_name, Direction direction, bool pageable);

/// NCCL's and RCCL's kernels, in all their spellings.
bool is_communication_kernel(std::string_view name);

}  // namespace hetscope
