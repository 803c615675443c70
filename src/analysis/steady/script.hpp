#pragma once

#include <optional>

#include "analysis/index/rank.hpp"

namespace hetscope {

/// Whether the path lies in an import of a Python package, or in a compiler.
bool is_python_start_up(const CallTree& paths, PathId path);

/// The time of the rank's main Python thread from the end of its start-up to its last line. Start-up ends
/// where it leads the other work by the most. Nothing if the rank runs no Python, or only imports.
std::optional<Step> script_time(const Rank& rank, const CallTree& paths);

}  // namespace hetscope
