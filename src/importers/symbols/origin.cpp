#include "importers/symbols/origin.hpp"

#include <algorithm>
#include <set>

#include "base/cpp_names.hpp"
#include "base/text.hpp"
#include "importers/symbols/openmp_names.hpp"
#include "vendors/frame_names.hpp"
#include "vendors/runtime_libraries.hpp"

namespace hetscope {
namespace {

/// Libraries that are compiled into the program, and that projects often keep a copy of.
bool is_header_library(const Symbol& symbol) {
  const std::string file = std::filesystem::path{symbol.file}.filename();
  return starts_with_any(symbol.file,
                         {"/usr/include/", "/usr/local/include/", "/usr/local/cuda", "/opt/rocm"}) ||
         starts_with_any(file, {"cl.hpp", "cl2.hpp", "opencl.hpp", "Kokkos_"}) ||
         starts_with_any(
             symbol.name,
             {"cl::", "sycl::", "Kokkos::", "RAJA::", "thrust::", "cub::", "Eigen::", "boost::", "tbb::"});
}

bool is_standard_header(std::string_view file) {
  return file.starts_with("/usr/lib/gcc/") || file.find("/include/c++/") != std::string::npos ||
         file.find("-linux-gnu/bits/") != std::string::npos;
}

}  // namespace

bool is_system(const std::filesystem::path& module) {
  return is_device_runtime(module) ||
         starts_with_any(module.filename().string(),
                         {"libc.so", "libm.so", "libmvec.so", "ld-linux", "linux-vdso", "libstdc++", "libc++",
                          "libgcc_s", "libgfortran", "libgomp", "libomp.", "libmpi.", "libmpi_", "libmpich",
                          "libmpifort", "libasan", "libtsan"});
}

bool is_linked_from_system(std::string_view function) {
  return starts_with_any(function, {"_", "start_thread", "thread_start", "clone", "generic_start_main",
                                    "gomp_", "GOMP_", "MPI", "PMPI_", "ompi_", "opal_"}) &&
         function.find("_MOD_") == std::string_view::npos;  // gfortran's
}

bool is_pytorch(const std::filesystem::path& module) {
  return starts_with_any(module.filename().string(), {"libtorch", "libc10"});
}

bool is_python_library(const std::filesystem::path& module) {
  return is_pytorch(module) ||
         frame_names::has_any(module.native(),
                              frame_names::Parts<3>{"/site-packages/", "/dist-packages/", "/lib-dynload/"});
}

bool is_device_runtime(const std::filesystem::path& module) {
  return is_device_runtime_library(module.native());
}

bool is_launcher(std::string_view program) {
  return starts_with_any(program, {"mpirun", "mpiexec", "hydra_"}) ||
         std::set<std::string_view>{"orterun", "orted", "prterun", "prte", "prted", "srun"}.contains(program);
}

bool is_annotation(std::string_view function) {
  return starts_with_any(function, {"hetscope_tell", "hetscope_range_", "hetscope_step_", "hetscope_declare_",
                                    "hetscope::hetscope_", "hetscope::cpu_only::launch",
                                    "hetscope::with_cuda::launch", "hetscope::with_cuda::detail::",
                                    "hetscope::Range::", "nvtxRange", "nvtxDomainRange", "nvtx3::"});
}

bool is_cuda_machinery(std::string_view function) {
  return starts_with_any(function, {static_cuda_runtime, "__cuda", "__hip"}) ||
         function.find("__device_stub_") != std::string_view::npos;
}

bool starts_cuda(std::string_view function) {
  return function == "cuInit" || starts_with_any(function, {"cuDevicePrimaryCtxRetain", "cuCtxCreate"});
}

std::string kernel_of_stub(std::string_view function) {
  constexpr std::string_view prefix = "__device_stub_";
  if (!function.starts_with(prefix)) return "";
  return elide_templates(without_signature(demangle(std::string{function.substr(prefix.size())})), 0);
}

Origin origin_of_call(std::string_view name) {
  if (name.starts_with("MPI_File_")) return Origin::library;  // beyond its wait, it is I/O like any other
  if (starts_with_any(name, {"MPI_", frame_names::host_collective_prefix})) return Origin::mpi;
  if (name == frame_names::gil) return Origin::threads;
  if (starts_with_any(name,
                      {"pthread_", "sem_", "thrd_", "mtx_", "cnd_", "futex ", "pipe ", "socket ", "child "}))
    return Origin::threads;
  return name.starts_with("omp") ? Origin::openmp : Origin::device;
}

Origin origin_of(const std::filesystem::path& module, const Symbol& symbol) {
  if (is_system(module) || is_openmp_runtime(module) ||
      starts_with_any(symbol.name, {"std::", "__gnu_cxx::", linkage_stub}) ||
      is_standard_header(symbol.file) || is_cuda_machinery(symbol.name)) {
    return Origin::system;
  }
  const bool is_installed =
      starts_with_any(module.native(), {"/usr/lib", "/lib", "/usr/local/cuda", "/opt/nvidia"}) ||
      module.native().find("/site-packages/") != std::string::npos;
  return is_installed || is_header_library(symbol) ? Origin::library : Origin::program;
}

}  // namespace hetscope
