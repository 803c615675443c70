#pragma once

#include <filesystem>

#include "importers/symbols/binary.hpp"
#include "trace/call_tree.hpp"

namespace hetscope {

/// Whether the module is a runtime of the operating system, a language or a device.
bool is_system(const std::filesystem::path& module);
/// In a static program, only a function's name tells that.
bool is_linked_from_system(std::string_view function);
bool is_pytorch(const std::filesystem::path& module);
/// Whether it is a part of Python or of an installed package.
bool is_python_library(const std::filesystem::path& module);
bool is_device_runtime(const std::filesystem::path& module);
/// Whether the executable of this name only starts the ranks of a job.
bool is_launcher(std::string_view program);

/// Whether the function belongs to hetscope's header or module for annotations, or to NVTX's.
bool is_annotation(std::string_view function);
/// NVIDIA follows this with a hash, in place of the name of each internal function.
inline constexpr std::string_view static_cuda_runtime = "libcudart_static_";
/// Whether it is the function of CUDA's driver that starts it, or one that makes a context.
bool starts_cuda(std::string_view function);
/// Whether the function is an internal of CUDA's runtime, or one that nvcc wrote to launch a kernel.
bool is_cuda_machinery(std::string_view function);
/// The kernel that such a function launches, without template arguments; else empty.
std::string kernel_of_stub(std::string_view function);

Origin origin_of(const std::filesystem::path& module, const Symbol& symbol);
/// Of a call that the probe timed and named.
Origin origin_of_call(std::string_view name);

}  // namespace hetscope
