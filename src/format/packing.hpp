#pragma once

#include <filesystem>

namespace hetscope::format {

/// Compresses the chunks of a file that nobody writes to any more. It leaves the file as it is if that is
/// small, packed already or damaged, or if anything fails.
void pack_file(const std::filesystem::path& file);

}  // namespace hetscope::format
