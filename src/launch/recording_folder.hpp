#pragma once

#include <filesystem>
#include <optional>

namespace hetscope {

/// Creates the folder of a new recording: `wanted`, which must be new or empty, or else
/// hetscope-PROGRAM-N with the first free N. Throws FileError.
std::filesystem::path create_recording_folder(const std::filesystem::path& wanted,
                                              const std::filesystem::path& program);

/// The recording directly inside `parent` that was started last.
std::optional<std::filesystem::path> newest_recording(const std::filesystem::path& parent);

}  // namespace hetscope
