#pragma once

#include <filesystem>

#include "base/progress.hpp"
#include "trace/trace.hpp"

namespace hetscope::otf2 {

/// Adds the ranks of the OTF2 trace with this anchor file. Throws FileError.
void import(const std::filesystem::path& anchor, Trace& trace, const Progress& progress);

}  // namespace hetscope::otf2
