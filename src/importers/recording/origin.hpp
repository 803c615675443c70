#pragma once

#include <filesystem>

#include "importers/recording/binary.hpp"
#include "trace/call_tree.hpp"

namespace hetscope::recording {

/// Whether the module is a runtime of the operating system, a language or a device.
bool is_system(const std::filesystem::path& module);
bool is_device_runtime(const std::filesystem::path& module);
/// Whether the executable of this name only starts the ranks of a job.
bool is_launcher(std::string_view program);

Origin origin_of(const std::filesystem::path& module, const Symbol& symbol);
/// Of a call that the probe timed and named.
Origin origin_of_call(std::string_view name);

}  // namespace hetscope::recording
