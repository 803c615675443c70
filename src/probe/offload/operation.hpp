#pragma once

#include "probe/api_call.hpp"

// What OpenMP's and OpenACC's runtimes say that they do for a construct. Where they do it through CUDA or
// OpenCL, those calls are recorded inside, and the importer makes a frame of the operation.

namespace hetscope::probe::offload {

/// A runtime's device.
struct Device {
  std::string_view runtime;
  int number;
  bool is_host;  ///< only there is an operation done when the runtime says that it has ended
};

struct Work {
  std::string_view name;  ///< empty for a kernel that is known by its source line
  Field bytes = 0;
};

/// Those that begin inside another are part of that one.
void begin_operation(std::string_view name, format::Operation operation, Device device);
/// With the task that it has started, if any.
void end_operation(const Work* work = nullptr);

}  // namespace hetscope::probe::offload
