#pragma once

#include <filesystem>
#include <span>

namespace hetscope {

/// Whether a binary with this build id and debuglink, which may be null, has a separate debug file. It looks
/// in the places that GDB's manual names under "Separate Debug Files". `id` is not empty.
bool has_debug_file(std::span<const unsigned char> id, const std::filesystem::path& binary, const char* link,
                    const std::filesystem::path& all = "/usr/lib/debug");

}  // namespace hetscope
