#pragma once

#include <filesystem>
#include <span>

#include "base/progress.hpp"
#include "experiment/read.hpp"

namespace hetscope {

/// Makes one Experiment of sweeps, of recordings and traces that are labelled with parameters, or of a file
/// or folder that read_experiment knows. Throws FileError.
Experiment load_experiment(std::span<const std::filesystem::path> inputs, const ReadOptions& options,
                           const Progress& progress = no_progress);

}  // namespace hetscope
