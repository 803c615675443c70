#include "kernel_replay/cuda/checkpoint.hpp"

#include <bit>

namespace hetscope::kernel_replay::cuda {
namespace {

using counters::cupti;
using NV::Cupti::Checkpoint::CUpti_Checkpoint;

constexpr const char* no_room = "there is no room for a copy of the device's memory";

struct Functions {
  using Function = CUptiResult(CUpti_Checkpoint*);

  Library library;
  Function* save = library.symbol<Function>("cuptiCheckpointSave");
  Function* restore = library.symbol<Function>("cuptiCheckpointRestore");
  Function* free = library.symbol<Function>("cuptiCheckpointFree");
};

const Functions& functions() {
  static const Functions loaded = [] {
    const Library library{(cupti().folder() / "libcheckpoint.so").c_str(), RTLD_LAZY};
    if (!library)
      throw std::runtime_error("libcheckpoint.so, which copies the device's memory, is not beside CUPTI");
    return Functions{library};
  }();
  return loaded;
}

void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  if (driver().cuMemcpy(to, from, bytes) != CUDA_SUCCESS)
    throw std::runtime_error("memory that is shared with the host could not be copied");
}

}  // namespace

Checkpoint::Checkpoint(CUcontext context, const std::map<CUdeviceptr, std::size_t>& shared) try
    : handle_{.structSize = CUpti_Checkpoint_STRUCT_SIZE, .ctx = context} {
  for (const auto& [address, bytes] : shared)
    copy(std::bit_cast<CUdeviceptr>((shared_[address] = std::vector<char>(bytes)).data()), address, bytes);
  const CUptiResult result = functions().save(&handle_);
  if (result == CUPTI_ERROR_OUT_OF_MEMORY) throw std::bad_alloc{};
  cupti().check(result);
} catch (const std::bad_alloc&) {
  throw std::runtime_error(no_room);
}

Checkpoint::~Checkpoint() {  // NOLINT(bugprone-exception-escape): the functions were found to save it
  functions().free(&handle_);
}

void Checkpoint::restore() {
  cupti().check(functions().restore(&handle_));
  for (const auto& [address, content] : shared_)
    copy(address, std::bit_cast<CUdeviceptr>(content.data()), content.size());
  if (driver().cuCtxSynchronize() != CUDA_SUCCESS) throw std::runtime_error("the device has failed");
}

}  // namespace hetscope::kernel_replay::cuda
