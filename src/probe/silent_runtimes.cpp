#include "probe/silent_runtimes.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "probe/api_call.hpp"
#include "probe/hip/clock.hpp"
#include "probe/system/libc.hpp"
#include "probe/system/libraries.hpp"

namespace hetscope::probe {
namespace {

using format::Problem;

/// What a program that is linked statically with CUDA's runtime shows of it.
bool has_section(int file, std::string_view wanted) {
  const auto read = [&](auto& value, Field offset) {
    return pread(file, &value, sizeof value, static_cast<off_t>(offset)) > 0;
  };
  Elf64_Ehdr header{};
  Elf64_Shdr names{};
  if (!read(header, 0) || !read(names, header.e_shoff + (header.e_shstrndx * sizeof names))) return false;
  std::array<char, 4096> text{};
  return read(text, names.sh_offset) &&
         std::string_view{text.data(), std::min(text.size(), names.sh_size)}.find(wanted) !=
             std::string_view::npos;
}

bool has_cuda_code() {
  if (is_loaded("libcudart.so")) return true;
  const int file = open("/proc/thread-self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool has_kernels = has_section(file, ".nv_fatbin");
  close(file);
  return has_kernels;
}

void explain_cuda() {
  const bool has_driver = is_loaded("libcuda.so");
  const char* injected = std::getenv("CUDA_INJECTION64_PATH");
  if (has_driver && (injected == nullptr || !std::string_view{injected}.ends_with(HETSCOPE_PROBE_NAME))) {
    notice(Problem::cuda_unrecorded, "CUDA_INJECTION64_PATH names another tool, or was cleared");
  } else if (has_cuda_code()) {
    notice(Problem::cuda_unstarted, has_driver ? "the NVIDIA driver found no GPU, or was not asked for one"
                                               : "no NVIDIA driver (libcuda.so.1) was loaded");
  }
}

/// LLVM's libomptarget finds its tool through that unversioned name, and goes on without one in silence.
void explain_target() {
  if (!is_loaded("libomptarget.so")) return;
  if (dlopen("libomp.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr)
    notice(Problem::target_unrecorded, "put the folder that holds its libomp.so on LD_LIBRARY_PATH");
  else if (is_loaded("libomptarget.rtl."))
    notice(Problem::target_unrecorded, "its libomptarget reports to no tool; LLVM 19 does");
}

/// How the name of each one's library begins, and its own.
constexpr auto unrecordable_runtimes = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"libze_loader.so", "Level Zero"},
     {"libvulkan.so", "Vulkan"},
     {"libtpu.so", "the runtime of Google's TPUs"},
     {"libSynapse.so", "the runtime of Intel's Gaudi"},
     {"libascendcl.so", "the runtime of Huawei's Ascend"},
     {"libnrt.so", "the runtime of AWS Neuron"}});
std::array<std::atomic<bool>, unrecordable_runtimes.size()> were_loaded{};
constexpr std::array opencl_drivers{"libpocl.so",     "libnvidia-opencl.so", "libamdocl64.so",
                                    "libintelocl.so", "libigdrcl.so",        "libRusticlOpenCL.so"};
std::atomic<bool> had_opencl_driver = false;
/// hwloc loads the drivers only to list their devices, as it does in MPI_Init.
std::atomic<bool> had_hwloc_plugin = false;
std::atomic<bool> had_hip = false;

void explain_unrecordable_runtimes() {
  for (std::size_t i = 0; i < were_loaded.size(); ++i) {
    if (!were_loaded[i]) continue;
    PathBuffer text;
    text << "The program loaded " << unrecordable_runtimes[i].second
         << ", which hetscope cannot record, so any work through it is missing";
    if (i == 0) text << "; ONEAPI_DEVICE_SELECTOR='opencl:*' makes SYCL use OpenCL";
    notice(Problem::runtime_unrecorded, text.view());
  }
}

void explain_opencl() {
  if (had_opencl_driver && !had_hwloc_plugin)
    notice(Problem::runtime_unrecorded,
           "An OpenCL driver was loaded, but no call of it was seen. A program that finds OpenCL with dlsym "
           "needs OPENCL_LAYERS to be kept, and a loader that has layers, such as ocl-icd 2.3");
}

void explain_openmp() {
  const char* tool = std::getenv("OMP_TOOL");
  if (tool != nullptr && strcasecmp(tool, "disabled") == 0 &&
      (is_loaded("libomp.so") || is_loaded("libiomp5.so")))
    notice(Problem::runtime_unrecorded,
           "OpenMP's regions and waits were not recorded, since OMP_TOOL is disabled");
}

}  // namespace

void note_loaded_runtimes() {
  const KeepErrno keep;
  for (std::size_t i = 0; i < were_loaded.size(); ++i) {
    if (is_loaded(unrecordable_runtimes[i].first)) were_loaded[i] = true;
  }
  if (is_loaded("libamdhip64.so")) had_hip = true;
  if (is_loaded("hwloc_opencl.so")) had_hwloc_plugin = true;
  if (!has_heard_from_opencl && std::ranges::any_of(opencl_drivers, is_loaded)) had_opencl_driver = true;
}

void explain_silent_runtimes() {
  const KeepErrno keep;
  note_loaded_runtimes();
  explain_unrecordable_runtimes();
  explain_openmp();
  if (had_hip) hip::record_clock();
  if (!has_heard_from_opencl) explain_opencl();
  if (!has_heard_from_cuda) explain_cuda();
  if (!has_heard_from_target) explain_target();
}

}  // namespace hetscope::probe
