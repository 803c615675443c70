#pragma once

#include <filesystem>
#include <vector>

#include "importers/symbols/symbols.hpp"

// A Python program's stack is mostly machinery: of imports, of the standard library and of PyTorch. These
// functions choose what a call path shows of it, under the names that PyTorch's own profiler uses.

namespace hetscope::recording {

/// What the outer frames of a stack mean for the next.
struct PythonContext {
  bool is_in_python = false;
  bool is_importing = false;   ///< the next module's code is being imported
  bool is_folded = false;      ///< only the program's own code is shown from here on
  bool starts_thread = false;  ///< the next function is a thread's own
  bool calls_module = false;   ///< the next function is that of a torch.nn.Module
  bool is_in_operator = false;
  bool computes = false;  ///< the operator has reached its kernel
  bool is_in_backward_pass = false;
  bool calls_backward = false;  ///< from Python, outside any other pass
};

/// The first functions of multiprocessing's processes.
enum class ProcessEntry : std::uint8_t {
  none,
  child,   ///< the frames before it are its parent's
  worker,  ///< of a pool or a data loader
  server,  ///< of resources, or of forks
};

struct ShownFrames {
  std::vector<Frame> frames;
  ProcessEntry entry = ProcessEntry::none;
};

ShownFrames show_python_frame(Frame frame, Symbols& symbols, PythonContext& context);

/// For a function of a module in a process that runs Python. `prefix` is where its interpreter is installed,
/// and `begins_thread` tells the function with which a native thread begins.
std::optional<Frame> show_native_frame(Frame frame, const std::filesystem::path& module,
                                       const std::filesystem::path& prefix, bool begins_thread,
                                       PythonContext& context);

/// As in "aten::add_" for at::_ops::add__Tensor::call; empty for any other function.
std::string operator_of(std::string_view function);

}  // namespace hetscope::recording
