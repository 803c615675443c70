#include "importers/recording/host/stacks.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/cpp_names.hpp"
#include "importers/symbols/openmp_names.hpp"
#include "importers/symbols/origin.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::recording {
namespace {

/// The functions at a frame's address, outermost first.
std::vector<Frame> functions_at(const format::Frame& frame, const ProcessLog& log, Symbols& symbols) {
  const auto module = log.modules.find(frame.module);
  if (module == log.modules.end())
    return {{.name = "[generated code]", .origin = Origin::system, .is_named = false}};
  std::vector<Symbol> found = symbols.lookup(module->second, frame.address);
  if (found.empty()) found.emplace_back();

  const std::filesystem::path path = module->second.path;
  std::vector<Frame> functions;
  for (const Symbol& symbol : found) {
    functions.push_back({symbol.name, symbol.file, symbol.line, origin_of(path, symbol),
                         !symbol.name.empty() && !symbol.name.starts_with(static_cuda_runtime)});
    functions.back().is_inlined = &symbol != found.data();
    functions.back().is_unoptimised = symbol.is_unoptimised;
    functions.back().stall = symbol.stall;
    functions.back().loops = symbol.loops;
    if (!symbol.name.empty()) continue;
    // Nobody can act on a stripped library's addresses.
    functions.back().name =
        functions.back().origin == Origin::library
            ? fmt::format("[{}]", path.filename().string())
            : fmt::format("{}+{:#x}", path.filename().string(), frame.address - frame.into_function);
  }
  return functions;
}

}  // namespace

Stacks::Stacks(const ProcessLog& log, Symbols& symbols, PathId root, Trace& trace)
    : trace_(trace),
      root_(root),
      truncated_{
          .path = trace.paths.child(root, format::truncated_frame), .is_truncated = true, .has_begun = true},
      is_static_(
          std::ranges::count(log.notices, format::Problem::statically_linked, &format::Notice::problem) > 0),
      runs_python_(std::ranges::any_of(
          log.frames, [](const auto& frame) { return std::holds_alternative<format::PythonFrame>(frame); })) {
  if (log.program().starts_with("python"))
    python_prefix_ = std::filesystem::path{log.text(log.process.program)}.parent_path().parent_path();
  const auto add = [&](const auto& frame) {
    const auto parent = stacks_.find(frame.parent);
    Stack stack = truncated_;
    if (frame.parent == 0) stack = {root};
    if (parent != stacks_.end()) stack = parent->second;
    stacks_[frame.id] = extend(stack, log, symbols, frame);
  };
  for (const auto& frame : log.frames) std::visit(add, frame);
}

PathId Stacks::chore_in(PathId call, format::Chore chore) {
  CallTree& paths = trace_.paths;
  if (chore == format::Chore::profiling) return paths.child(CallTree::root, format::profiler_frame);
  const std::string name{chore == format::Chore::compiling ? frame_names::compiling_ptx
                                                           : frame_names::loading_kernels};
  if (paths.frame(call).name == name) return call;
  return paths.child(call, paths.intern({.name = name, .origin = Origin::device}));
}

bool Stacks::is_helper() const {
  using enum ProcessEntry;
  return entries_.contains(worker) || (entries_.contains(server) && !entries_.contains(child));
}

Stacks::Stack Stacks::extend(Stack stack, const ProcessLog& log, Symbols& symbols,
                             const format::PythonFrame& frame) {
  if (!stack.has_begun && !stack.python.is_in_python) stack.path = root_;
  auto [functions, entry] =
      show_python_frame({std::string{log.text(frame.name)}, std::string{log.text(frame.file)},
                         static_cast<std::uint32_t>(frame.line)},
                        symbols, stack.python);
  entries_.insert(entry);
  if (entry == ProcessEntry::child) return {.path = root_, .python = stack.python};
  for (Frame& function : functions) {
    begin_unless_system(stack, function);
    enter(stack, std::move(function));
  }
  return stack;
}

Stacks::Stack Stacks::extend(Stack stack, const ProcessLog& log, Symbols& symbols,
                             const format::Frame& frame) {
  if (frame.name != 0) return add_call(stack, std::string{log.text(frame.name)});
  if (stack.python.is_folded || stack.starts_cuda) return stack;
  const auto module = log.modules.find(frame.module);
  if (module != log.modules.end()) note_runtime(stack, module->second);
  if (stack.below_libc_start_main >= 0) ++stack.below_libc_start_main;
  std::vector<Frame> functions = functions_at(frame, log, symbols);
  if (frame.parent == 0) outermost_functions_[frame.id] = functions.front();
  for (Frame& function : functions) {
    if (is_annotation(function.name)) continue;
    if (starts_cuda(function.name)) return start_cuda(stack);
    if (is_static_ && function.file.empty() && is_linked_from_system(function.name))
      function.origin = Origin::system;
    if (runs_python_ && module != log.modules.end() && !adapt_to_python(stack, function, module->second))
      continue;
    if (function.name.starts_with("__libc_start_main")) stack.below_libc_start_main = 0;
    // The outermost frame is the entry point, which is linked into the program but is not its code.
    if (frame.parent == 0) function.origin = Origin::system;
    enter_native(stack, std::move(function));
  }
  return stack;
}

void Stacks::enter_native(Stack& stack, Frame function) {
  if (stack.is_in_device_runtime && function.origin == Origin::library) function.origin = Origin::system;
  // In a stripped program, main is known only by its place.
  if (!stack.has_begun && function.origin != Origin::system && stack.below_libc_start_main == 2 &&
      !function.is_named)
    function.name = "main";
  begin_unless_system(stack, function);
  if (!stack.has_begun && stack.is_below_rocprofiler) {
    stack.path = trace_.paths.child(CallTree::root, format::profiler_frame);
    return;
  }
  if (function.origin == Origin::program) stack.sycl_caller = {};
  if (!stack.sycl_caller && function.name.starts_with("sycl::") && stack.path != root_)
    stack.sycl_caller = stack.path;
  enter(stack, std::move(function));
}

bool Stacks::adapt_to_python(Stack& stack, Frame& function, const Module& module) const {
  const bool is_first = !stack.has_begun && !stack.python.is_in_python;
  const bool begins_thread = is_first && !stack.openmp_caller && stack.below_libc_start_main < 0;
  if (std::optional<Frame> shown =
          show_native_frame(function, module.path, python_prefix_, begins_thread, stack.python)) {
    function = *std::move(shown);
    return true;
  }
  // PyTorch's own threads go by their first function.
  if (function.origin == Origin::program) function.origin = Origin::library;
  return is_first;
}

/// Whichever function of the runtime comes first pays for it, so its name says nothing.
Stacks::Stack Stacks::start_cuda(Stack stack) {
  const CallTree& paths = trace_.paths;
  const auto is_runtime = [](const Frame& frame) {
    return frame.origin == Origin::system || (frame.name.starts_with("cuda") && frame.file.empty());
  };
  while (stack.path != root_ && paths.depth(stack.path) > 1 && is_runtime(paths.frame(stack.path)))
    stack.path = paths.parent(stack.path);
  stack.starts_cuda = true;
  enter(stack, {.name = std::string{frame_names::starting_cuda}, .origin = Origin::device});
  return stack;
}

Stacks::Stack Stacks::add_call(Stack stack, std::string name) {
  if (name == format::truncated_frame) return truncated_;
  if (name == format::profiler_frame) return {trace_.paths.child(CallTree::root, name)};
  // The runtime and the libraries load their kernels when they first need them.
  const bool is_lazy =
      name.starts_with("cuLibraryLoad") && trace_.paths.frame(stack.path).origin != Origin::program;
  if (name.starts_with("cu") || name.starts_with("hip"))
    stack.path = without_call_machinery(stack.path, name);
  if (is_lazy) name = frame_names::loading_kernels;
  // SYCL's headers and its runtime lie between the program and OpenCL.
  if (stack.sycl_caller) stack.path = std::exchange(stack.sycl_caller, {});
  enter(stack, {.name = name, .origin = origin_of_call(name)});
  return stack;
}

void Stacks::note_runtime(Stack& stack, const Module& module) const {
  // It runs `main` from a function of its own, and writes its files afterwards.
  stack.is_below_rocprofiler |= module.path.find("librocprofiler") != std::string::npos;
  stack.is_in_device_runtime |= is_device_runtime(module.path);
  if (!stack.openmp_caller && is_openmp_runtime(module.path))
    stack.openmp_caller = stack.path = stack.has_begun ? stack.path : root_;
}

void Stacks::begin_unless_system(Stack& stack, const Frame& function) const {
  if (!stack.has_begun && function.origin != Origin::system)
    stack = {.path = root_, .has_begun = true, .python = stack.python};
}

/// A region follows the line that opens it, without the runtime's frames in between.
void Stacks::enter(Stack& stack, Frame function) {
  CallTree& paths = trace_.paths;
  if (stack.openmp_caller && function.origin != Origin::system) {
    stack.path = std::exchange(stack.openmp_caller, {});
  } else if (is_name_of_region(function.name) && is_name_of_region(paths.frame(stack.path).name)) {
    // Clang makes two functions of one region.
    function.name = paths.frame(stack.path).name;
    stack.path = paths.parent(stack.path);
  }
  if (function.origin == Origin::library && !function.is_named && paths.frame(stack.path) == function) return;
  stack.path = paths.child(stack.path, paths.intern(function));
}

/// nvcc links CUDA's runtime into the program, and makes a host function of each kernel's name that launches
/// it.
PathId Stacks::without_call_machinery(PathId path, std::string_view call) const {
  const CallTree& paths = trace_.paths;
  std::string kernel;
  for (; path != root_ && paths.depth(path) > 1; path = paths.parent(path)) {
    const std::string& name = paths.frame(path).name;
    const bool is_call_itself =
        name.starts_with(call) &&
        (name.size() == call.size() || name[call.size()] == '_' || name[call.size()] == '<');
    if (const std::string launched = kernel_of_stub(name); !launched.empty()) {
      kernel = launched;
    } else if (!is_call_itself && !is_cuda_machinery(name) && elide_templates(name, 0) != kernel) {
      break;
    }
  }
  return path;
}

PathId Stacks::use(Field stack) {
  const Stack& own = find(stack);
  if (own.is_truncated) trace_.health.count(Anomaly::truncated_stack);
  return shown_path(own);
}

const Stacks::Stack& Stacks::find(Field stack) const {
  const auto found = stacks_.find(stack);
  return found == stacks_.end() ? truncated_ : found->second;
}

PathId Stacks::shown_path(const Stack& own) {
  if (own.path != root_) return own.path;
  // All its frames are machinery that no path shows.
  return trace_.paths.child(
      root_, trace_.paths.intern({.name = std::string{frame_names::interpreter}, .origin = Origin::library}));
}

bool Stacks::calls_backward(Field stack) const {
  const auto found = stacks_.find(stack);
  return found != stacks_.end() && found->second.python.calls_backward;
}

Frame Stacks::function_at(Field frame) const {
  const auto found = outermost_functions_.find(frame);
  return found == outermost_functions_.end() ? Frame{.is_named = false} : found->second;
}

PathId Stacks::beside(PathId call, PathId path) {
  return graft(trace_.paths.parent(call), path);
}

PathId Stacks::call_beside(PathId call, std::string_view name) {
  CallTree& paths = trace_.paths;
  return paths.child(call ? paths.parent(call) : root_,
                     paths.intern({.name = std::string{name}, .origin = origin_of_call(name)}));
}

PathId Stacks::graft(PathId base, PathId path) {
  if (path == root_ || path == CallTree::root) return base;
  CallTree& paths = trace_.paths;
  PathId& grafted = grafts_[{base, path}];
  if (!grafted) {
    const PathId parent = graft(base, paths.parent(path));
    grafted = paths.child(parent, paths.intern(paths.frame(path)));
  }
  return grafted;
}

}  // namespace hetscope::recording
