#pragma once

#include <cupti_checkpoint.h>

#include <map>
#include <vector>

#include "kernel_replay/cuda/driver.hpp"

namespace hetscope::kernel_replay::cuda {

/// A copy of all memory of a context whose work has ended. It throws std::runtime_error.
class Checkpoint {
 public:
  /// CUPTI does not promise to keep managed or pinned memory, so the given allocations are copied as well.
  Checkpoint(CUcontext context, const std::map<CUdeviceptr, std::size_t>& shared);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  void restore();

 private:
  NV::Cupti::Checkpoint::CUpti_Checkpoint handle_{};
  std::map<CUdeviceptr, std::vector<char>> shared_;
};

}  // namespace hetscope::kernel_replay::cuda
