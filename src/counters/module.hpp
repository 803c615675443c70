#pragma once

#include <sys/types.h>

#include <cstddef>

struct HetscopeLaunch;

// Between the probe and the library that replays kernels, which it loads only if counters are asked for.

namespace hetscope::counters {

inline constexpr const char* module_name = "libhetscope-counters.so";
inline constexpr const char* module_entry = "hetscope_start_counting";
/// Beside the two.
inline constexpr const char* simulator_name = "hetscope-simulator";
inline constexpr const char* no_simulator =
    "this hetscope was built without Oclgrind; install it and build again";

/// Calls `add` for each thread of a device's runtime.
using ListWorkers = void (*)(void (*add)(void* list, pid_t thread), void* list);

struct Module {
  /// Puts its hooks into a cl_icd_dispatch, and passes calls on to what they replace.
  void (*hook_opencl)(void* table);
  void (*start_cuda)();
  /// Names the thread's next kernels, until an empty one.
  void (*label)(const char* name, std::size_t size);
  void (*launch)(const HetscopeLaunch* launch);
};

/// Null if the request is at fault, which it has said.
using StartCounting = const Module* (*)(ListWorkers workers);

}  // namespace hetscope::counters
