#include "probe/cuda/cupti.hpp"

#include <cstdlib>

#include "format/layout.hpp"
#include "probe/libc.hpp"
#include "probe/system.hpp"

namespace hetscope::probe::cuda {
namespace {

/// By name first: a program that brings its own CUPTI must not get a second.
void* open_library() {
  if (const char* chosen = std::getenv(format::cupti_variable)) return dlopen(chosen, RTLD_LAZY);
  PathBuffer name;
  name << "libcupti.so." << CUDA_VERSION / 1000;
  void* library = dlopen(name.c_str(), RTLD_LAZY);
  return library != nullptr
             ? library
             : dlopen((PathBuffer{} << HETSCOPE_CUPTI_FOLDER "/" << name.view()).c_str(), RTLD_LAZY);
}

}  // namespace

const char* load_cupti() {
  void* library = open_library();
  if (library == nullptr) return dlerror();
#define HETSCOPE_FIND(name) \
  if (!find_function(library, #name, cupti.name)) return "the CUPTI library lacks " #name;
  HETSCOPE_CUPTI_FUNCTIONS(HETSCOPE_FIND)
#undef HETSCOPE_FIND
  // Within a major release, records only grow at their ends. Those before 13 count from 1.
  std::uint32_t version = 0;
  if (cupti.cuptiGetVersion(&version) != CUPTI_SUCCESS || version / 10'000 != CUPTI_API_VERSION / 10'000)
    return "the CUPTI library is of another major release than the toolkit that hetscope was built with";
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
