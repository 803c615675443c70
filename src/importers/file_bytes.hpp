#pragma once

#include <filesystem>
#include <string>

#include "base/progress.hpp"

namespace hetscope {

/// A file's content, gunzipped if it is gzipped. Throws FileError.
std::string read_file(const std::filesystem::path& file, const Progress& progress = no_progress);

}  // namespace hetscope
