#include "importers/recording/host/python_frames.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "importers/symbols/origin.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::recording {
namespace {

enum class Role : std::uint8_t {
  none,
  imports,
  starts_thread,
  compiles,
  calls_module,
  backward,
  child,
  loader_worker,
  pool_worker,
  server
};

struct KnownFunction {
  std::string_view file;  ///< its end
  std::string_view name;  ///< without its scopes
  Role role;
};

constexpr auto known_functions = std::to_array<KnownFunction>({
    {"<frozen importlib._bootstrap>", "_find_and_load", Role::imports},
    {"/threading.py", "run", Role::starts_thread},
    {"/multiprocessing/process.py", "_bootstrap", Role::child},
    {"/multiprocessing/pool.py", "worker", Role::pool_worker},
    {"/multiprocessing/resource_tracker.py", "main", Role::server},
    {"/multiprocessing/forkserver.py", "main", Role::server},
    {"/concurrent/futures/process.py", "_process_worker", Role::pool_worker},
    {"/torch/utils/data/_utils/worker.py", "_worker_loop", Role::loader_worker},
    {"/torch/nn/modules/module.py", "_wrapped_call_impl", Role::calls_module},
    {"/torch/nn/modules/module.py", "_call_impl", Role::calls_module},
    {"/torch/nn/modules/module.py", "inner", Role::calls_module},
    {"/torch/autograd/__init__.py", "backward", Role::backward},
    {"/torch/autograd/__init__.py", "grad", Role::backward},
    {"/torch/_dynamo/convert_frame.py", "_compile", Role::compiles},
    {"/torch/_inductor/compile_fx.py", "compile_fx_inner", Role::compiles},
    {"/triton/compiler/compiler.py", "compile", Role::compiles},
    {"/jax/_src/compiler.py", "compile_or_get_cached", Role::compiles},
    {"/jax/_src/interpreters/mlir.py", "lower_jaxpr_to_module", Role::compiles},
    {"/numba/core/dispatcher.py", "compile", Role::compiles},
    {"/cupy/cuda/compiler.py", "_compile_module_with_cache", Role::compiles},
});

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view without_scopes(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

Role role_of(const Frame& frame) {
  const auto* known = std::ranges::find_if(known_functions, [&](const KnownFunction& function) {
    return function.name == without_scopes(frame.name) && frame.file.ends_with(function.file);
  });
  return known != known_functions.end() ? known->role : Role::none;
}

/// The file's path from where Python imports it; empty unless it is installed.
std::string_view installed_path(std::string_view file) {
  for (const std::string_view folder :
       {"/site-packages/", "/dist-packages/", "/lib/python3.", "/lib64/python3."}) {
    if (const std::size_t at = file.rfind(folder); at != std::string_view::npos)
      return file.substr(file.find('/', at + folder.size() - 1) + 1);
  }
  return {};
}

/// The standard library and the array libraries are to a Python program what the C library is to one in C.
Origin origin_of_python(std::string_view file, const PythonContext& context) {
  if (file == frame_names::interpreter || has(file, "/torchinductor_")) return Origin::library;
  // Code from a string is the program only if it is given with -c or on the standard input.
  if (file.starts_with('<'))
    return context.is_in_python || file.starts_with("<frozen") ? Origin::system : Origin::program;
  const std::string_view path = installed_path(file);
  if (path.empty()) return Origin::program;
  const bool is_runtime =
      !has(file, "-packages/") || starts_with_any(path, {"torch/", "numpy/", "jax/", "jaxlib/", "cupy/",
                                                         "triton/", "pyopencl/", "mpi4py/"});
  return is_runtime ? Origin::system : Origin::library;
}

Frame named(std::string_view name) {
  return {.name = std::string{name}, .origin = Origin::library};
}

Frame named_after_package(std::string_view prefix, std::string_view file) {
  const std::string_view path = installed_path(file);
  return named(fmt::format("{}{}", prefix, path.empty() ? file : path.substr(0, path.find_first_of("/."))));
}

/// The source must still be that of the function which ran.
void add_from_source(Frame& frame, Symbols& symbols) {
  const Symbol& source = symbols.lookup_python(frame.file, frame.line);
  if (without_scopes(source.name) != without_scopes(frame.name)) return;
  if (!has(frame.name, ".")) frame.name = source.name;
  frame.loops = source.loops;
}

/// Whether it works on a tensor's elements, where the rest of an operator only prepares that.
bool is_kernel(std::string_view function) {
  constexpr frame_names::Parts<6> parts{
      "::cpu::", "::DEFAULT::", "::AVX2::", "::AVX512::", "::callback_fn<", "invoke_parallel"};
  return frame_names::has_any(function, parts) ||
         starts_with_any(
             function, {"mkl_", "dnnl", "Sleef_", "fbgemm::", "nnp_", "xnn_", "omp region", ".omp_outlined"});
}

/// As in "AddmmBackward0" for that node's `apply`; empty for any other function.
std::string_view autograd_node_of(std::string_view function) {
  constexpr std::string_view call = "::apply";
  if (!function.ends_with(call) ||
      !starts_with_any(function, {"torch::autograd::generated::", "torch::autograd::AccumulateGrad"}))
    return {};
  function.remove_suffix(call.size());
  return function.substr(function.rfind(':') + 1);
}

/// It works on threads of its own, with call paths by the ten thousand.
bool is_xlas_compiler(std::string_view function) {
  return starts_with_any(function,
                         {"xla::Autotuner", "xla::CodegenOrchestrator", "xla::ConfigRunner", "xla::HloPass",
                          "xla::gpu::GpuCompiler", "xla::cpu::CpuCompiler", "mlir::PassManager"});
}

std::optional<Frame> show_pytorch_frame(Frame frame, PythonContext& context) {
  if (const std::string name = operator_of(frame.name); !name.empty()) {
    context.is_in_operator = true;
    context.computes = false;
    return named(name);
  }
  if (const std::string_view node = autograd_node_of(frame.name); !node.empty())
    return named(fmt::format("{}evaluate_function: {}", frame_names::backward_prefix, node));
  // For a GPU, the backward pass has a thread of its own.
  if (frame.name == "torch::autograd::Engine::thread_main" &&
      !std::exchange(context.is_in_backward_pass, true))
    return named(frame_names::backward_pass);
  if (context.computes || !is_kernel(frame.name)) return {};
  context.computes = true;
  frame.origin = Origin::library;
  return frame;
}

}  // namespace

ShownFrames show_python_frame(Frame frame, Symbols& symbols, PythonContext& context) {
  frame.is_interpreted = true;
  frame.origin = origin_of_python(frame.file, context);
  const Role role = role_of(frame);
  const PythonContext before = context;
  context = {.is_in_python = true,
             .is_importing = role == Role::imports || (before.is_importing && frame.file.starts_with('<')),
             .is_folded = before.is_folded && frame.origin != Origin::program,
             .starts_thread = role == Role::starts_thread,
             .is_in_backward_pass = before.is_in_backward_pass,
             .calls_backward = before.calls_backward};
  if (role == Role::child) {
    context = {.is_in_python = true};
    return {.entry = ProcessEntry::child};
  }
  if (context.is_folded || frame.file.starts_with("<frozen importlib")) return {};
  // A path begins at its first frame that is not the system's.
  if (before.starts_thread && frame.origin == Origin::system) frame.origin = Origin::library;
  if (before.is_importing && frame.name == "<module>" && frame.origin != Origin::program) {
    context.is_folded = true;
    return {{named_after_package(frame_names::import_prefix, frame.file)}};
  }
  switch (role) {
    case Role::compiles: context.is_folded = true; return {{named(frame_names::compiler)}};
    case Role::calls_module: context.calls_module = true; return {};
    case Role::backward:
      context.calls_backward |= !std::exchange(context.is_in_backward_pass, true);
      return {{named(frame_names::backward_pass)}};
    case Role::loader_worker: return {{named(frame_names::loader_worker)}, ProcessEntry::worker};
    case Role::pool_worker: return {{named(frame_names::pool_worker)}, ProcessEntry::worker};
    case Role::server: return {{frame}, ProcessEntry::server};
    default: break;
  }

  if (frame.file == frame_names::interpreter) return {{named(frame.name)}};
  if (frame.origin != Origin::system || before.calls_module) add_from_source(frame, symbols);
  constexpr std::string_view forward = ".forward";
  if (!before.calls_module || !frame.name.ends_with(forward)) return {{frame}};
  const std::string_view type =
      without_scopes(std::string_view{frame.name}.substr(0, frame.name.size() - forward.size()));
  return {{named(fmt::format("{}{}", frame_names::module_prefix, type)), frame}};
}

std::optional<Frame> show_native_frame(Frame frame, const std::filesystem::path& module,
                                       const std::filesystem::path& prefix, bool begins_thread,
                                       PythonContext& context) {
  if (is_pytorch(module)) return show_pytorch_frame(std::move(frame), context);
  if (frame.origin != Origin::system && has(module.native(), "-packages/")) {
    if (context.is_importing) {
      context.is_folded = true;
      return named_after_package(frame_names::import_prefix, module.native());
    }
    if (is_xlas_compiler(frame.name)) {
      context.is_folded = true;
      return named(frame_names::compiler);
    }
    if (begins_thread) return named_after_package(frame_names::package_threads_prefix, module.native());
  }
  const std::string path = module.lexically_normal();
  if (has(path, "/libffi") || has(path, "/lib-dynload/_ctypes")) return {};
  if (has(path, "/lib-dynload/")) frame.origin = Origin::system;
  const bool is_installed = !installed_path(module.native()).empty() || has(path, "/torchinductor_") ||
                            (!prefix.empty() && path.starts_with((prefix / "lib").native()));
  if (frame.origin == Origin::program && is_installed) frame.origin = Origin::library;
  if (frame.origin != Origin::library || !context.is_in_operator) return frame;
  return std::exchange(context.computes, true) ? std::nullopt : std::optional{frame};
}

std::string operator_of(std::string_view function) {
  constexpr std::string_view scope = "at::_ops::";
  constexpr std::string_view call = "::call";
  if (!function.starts_with(scope) || !function.ends_with(call) ||
      function.size() <= scope.size() + call.size())
    return {};
  // The type's name is the operator's, an underscore and that of its overload; see torchgen's model.py.
  std::string_view name = function.substr(scope.size(), function.size() - scope.size() - call.size());
  const auto is_capital = [](char letter) { return 'A' <= letter && letter <= 'Z'; };
  if (const auto* capital = std::ranges::find_if(name, is_capital); capital != name.end())
    name = name.substr(0, name.rfind('_', static_cast<std::size_t>(capital - name.begin())));
  for (const std::string_view overload :
       {"_out",   "_grad_input", "_layout",        "_dtype",      "_device", "_int", "_dim",     "_dims",
        "_vec",   "_generator",  "_self",          "_correction", "_stable", "_src", "_value",   "_float",
        "_input", "_output",     "_memory_format", "_step",       "_start",  "_low", "_padding", "_other"}) {
    if (name.ends_with(overload) && name.size() > overload.size()) name.remove_suffix(overload.size());
  }
  return fmt::format("{}{}", frame_names::operator_prefix, name);
}

}  // namespace hetscope::recording
