#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "experiment/experiment.hpp"

namespace hetscope {

struct ReadOptions {
  Scaling scaling = Scaling::weak;
  std::vector<std::string> parameters;  ///< the parameter columns of a CSV file
};

/// Reads one of Extra-P's files, a CSV file, or a folder of CUBE or Extra-Prof runs, known by its content.
/// Throws ForeignFile for a folder that holds no such runs, and FileError for any other fault.
/// The warnings begin with the name of the input.
Experiment read_experiment(const std::filesystem::path& input, const ReadOptions& options,
                           const Progress& progress = no_progress);

}  // namespace hetscope
