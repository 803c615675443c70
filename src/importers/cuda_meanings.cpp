#include "importers/cuda_meanings.hpp"

#include <array>
#include <utility>

namespace hetscope {
namespace {

/// By how the name begins after its vendor prefix; the first match wins. So _v2, _ptsz and Ex need no entry.
constexpr auto meanings = std::to_array<std::pair<std::string_view, CudaCall>>({
    {"LaunchHostFunc", CudaCall::other},
    {"Launch", CudaCall::launch_kernel},
    {"ModuleLaunch", CudaCall::launch_kernel},
    {"ExtLaunch", CudaCall::launch_kernel},
    {"ExtModuleLaunch", CudaCall::launch_kernel},
    {"HccModuleLaunch", CudaCall::launch_kernel},
    {"GraphLaunch", CudaCall::launch},
    {"Memcpy", CudaCall::blocking_copy},
    {"Memset", CudaCall::launch},
    {"DeviceSynchronize", CudaCall::wait_device},
    {"ThreadSynchronize", CudaCall::wait_device},
    {"CtxSynchronize", CudaCall::wait_device},
    {"StreamSynchronize", CudaCall::wait_stream},
    {"EventSynchronize", CudaCall::wait_event},
    {"EventQuery", CudaCall::query},
    {"StreamQuery", CudaCall::query},
    {"EventRecord", CudaCall::record_event},
    {"StreamWaitEvent", CudaCall::stream_wait},
    {"Malloc", CudaCall::allocate},
    {"MemAlloc", CudaCall::allocate},
    {"MemCreate", CudaCall::allocate},
    {"MemHostAlloc", CudaCall::allocate},
    {"HostAlloc", CudaCall::allocate},
    {"HostMalloc", CudaCall::allocate},
    {"ExtMalloc", CudaCall::allocate},
    {"FreeAsync", CudaCall::free_async},
    {"MemFreeAsync", CudaCall::free_async},
    {"Free", CudaCall::free},
    {"MemFree", CudaCall::free},
    {"HostFree", CudaCall::free},
    {"ModuleLoad", CudaCall::load_module},
    {"LibraryLoad", CudaCall::load_module},
});

std::string_view without_vendor(std::string_view name) {
  for (const std::string_view prefix : {"__cuda", "cuda", "cu", "hip"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return {};
}

}  // namespace

CudaCall classify_cuda_call(std::string_view name) {
  name = without_vendor(name);
  for (const auto& [start, call] : meanings) {
    if (!name.starts_with(start)) continue;
    return call == CudaCall::blocking_copy && name.find("Async") != std::string_view::npos ? CudaCall::launch
                                                                                           : call;
  }
  return CudaCall::other;
}

Meaning meaning_of(CudaCall call) {
  switch (call) {
    case CudaCall::launch_kernel:
    case CudaCall::launch:
    case CudaCall::blocking_copy: return Meaning::launch;
    case CudaCall::wait_device:
    case CudaCall::wait_stream:
    case CudaCall::wait_event: return Meaning::wait;
    case CudaCall::query: return Meaning::test;
    case CudaCall::allocate: return Meaning::allocate;
    case CudaCall::free:
    case CudaCall::free_async: return Meaning::free;
    case CudaCall::load_module: return Meaning::build;
    default: return Meaning::other;
  }
}

bool copy_blocks(std::string_view call_name, Direction direction, bool pageable) {
  if (!without_vendor(call_name).starts_with("Memcpy")) return false;
  // CUDA does not wait for a copy within device memory, whichever call starts it.
  if (direction == Direction::on_device && !call_name.starts_with("hip")) return false;
  return pageable || classify_cuda_call(call_name) == CudaCall::blocking_copy;
}

bool is_communication_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("msccl");
}

}  // namespace hetscope
