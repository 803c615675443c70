#include "probe/cuda/cupti.hpp"

#include <cstdlib>

#include "format/layout.hpp"
#include "probe/libc.hpp"

namespace hetscope::probe::cuda {
namespace {

/// The records of CUDA 12.0 are those that we read, and later releases have only extended them.
constexpr std::uint32_t oldest_version = 19;
constexpr std::uint32_t first_unknown_version = 140'000;

/// A program's own CUPTI is known to suit its driver, so that comes first.
void* open_library() {
  if (const char* chosen = std::getenv(format::cupti_variable)) return dlopen(chosen, RTLD_LAZY);
  for (const int only_if_loaded : {RTLD_NOLOAD, 0}) {
    for (const char* name : {"libcupti.so.13", HETSCOPE_CUPTI_FOLDER "/libcupti.so.13", "libcupti.so.12",
                             HETSCOPE_CUPTI_FOLDER "/libcupti.so.12"}) {
      if (void* library = dlopen(name, RTLD_LAZY | only_if_loaded)) return library;
    }
  }
  return dlopen("libcupti.so", RTLD_LAZY);
}

}  // namespace

const char* load_cupti() {
  void* library = open_library();
  if (library == nullptr) return dlerror();
#define HETSCOPE_FIND(name) \
  if (!find_function(library, #name, cupti.name)) return "the CUPTI library lacks " #name;
  HETSCOPE_CUPTI_FUNCTIONS(HETSCOPE_FIND)
#undef HETSCOPE_FIND
  std::uint32_t version = 0;
  if (cupti.cuptiGetVersion(&version) != CUPTI_SUCCESS || version < oldest_version ||
      version >= first_unknown_version)
    return "the CUPTI library is of neither CUDA 12 nor 13";
  return nullptr;
}

const char* describe(CUptiResult result) {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    return "another CUPTI client, such as Nsight, cuda-gdb or PyTorch's profiler, was there first";
  const char* text = "an unknown error of CUPTI";
  cupti.cuptiGetResultString(result, &text);
  return text;
}

}  // namespace hetscope::probe::cuda
