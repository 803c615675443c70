#pragma once

#include <filesystem>
#include <span>

#include "base/progress.hpp"
#include "parallel/analysis_group.hpp"
#include "trace/trace.hpp"

namespace hetscope {

/// Reads files and folders, recognised by their content, as the ranks of one run. Each member of the group
/// reads a share of them. Throws FileError.
Trace load_trace(std::span<const std::filesystem::path> inputs, const Progress& progress = no_progress,
                 const AnalysisGroup& group = {});

/// Whether it is a trace or directly holds one, by the first bytes of its files.
bool holds_trace(const std::filesystem::path& input);

}  // namespace hetscope
