#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "importers/recording/host/python_frames.hpp"
#include "importers/recording/process_log.hpp"
#include "importers/symbols/symbols.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

/// The call paths of one process's stacks. They begin at `main` or at a thread's own function.
class Stacks {
 public:
  Stacks(const ProcessLog& log, Symbols& symbols, PathId root, Trace& trace);

  /// Counts it in the trace's health if it is truncated.
  PathId use(Field stack);
  PathId path_of(Field stack) { return shown_path(find(stack)); }
  /// Whether a Python function on the stack has started a backward pass.
  [[nodiscard]] bool calls_backward(Field stack) const;
  /// The function that begins at this frame's address.
  [[nodiscard]] Frame function_at(Field frame) const;
  /// As if the path began in the function that made `call`.
  PathId beside(PathId call, PathId path);
  /// A call of that name from where `call` was made; with none, from nowhere.
  PathId call_beside(PathId call, std::string_view name);
  /// Of what the driver does within that call.
  PathId chore_in(PathId call, format::Chore chore);
  /// Whether the process only serves another, as the worker of a Python pool does.
  [[nodiscard]] bool is_helper() const;

 private:
  struct Stack {
    PathId path;
    bool is_truncated = false;
    bool is_in_device_runtime = false;  // whose libraries, such as a compiler, are not the program's
    bool has_begun = false;             // whether it has left the runtime's start-up code
    int below_libc_start_main = -1;     // how many frames
    PathId openmp_caller;               // while it is in that runtime
    PathId sycl_caller;                 // likewise
    bool is_below_rocprofiler = false;
    bool starts_cuda = false;
    PythonContext python;
  };

  Stack extend(Stack stack, const ProcessLog& log, Symbols& symbols, const format::Frame& frame);
  Stack extend(Stack stack, const ProcessLog& log, Symbols& symbols, const format::PythonFrame& frame);
  /// False if the native function is machinery that no path shows.
  bool adapt_to_python(Stack& stack, Frame& function, const Module& module) const;
  Stack start_cuda(Stack stack);
  Stack add_call(Stack stack, std::string name);
  void note_runtime(Stack& stack, const Module& module) const;
  void begin_unless_system(Stack& stack, const Frame& function) const;
  void enter_native(Stack& stack, Frame function);
  void enter(Stack& stack, Frame function);
  [[nodiscard]] PathId without_call_machinery(PathId path, std::string_view call) const;
  PathId graft(PathId base, PathId path);

  [[nodiscard]] const Stack& find(Field stack) const;
  PathId shown_path(const Stack& own);

  Trace& trace_;
  PathId root_;
  Stack truncated_;
  bool is_static_;
  bool runs_python_;
  std::filesystem::path python_prefix_;  // where its interpreter is installed, if that is the program
  std::set<ProcessEntry> entries_;
  std::unordered_map<Field, Stack> stacks_;
  std::unordered_map<Field, Frame> outermost_functions_;
  std::map<std::pair<PathId, PathId>, PathId> grafts_;
};

}  // namespace hetscope::recording
