#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "experiment/runs.hpp"
#include "sweep/run_profile.hpp"

namespace hetscope::sweep {

/// The call path of the whole run's wall-clock time and energy, under any scaling. It is no part of the call
/// tree.
inline constexpr std::string_view whole_run = "[run]";

struct LabelledRun {
  std::filesystem::path source;
  NamedValues parameters;
  RunProfile profile;
};

/// Adds the runs to `experiment`, which may hold warnings. Throws FileError if their parameters differ.
Experiment tabulate(std::span<const LabelledRun> runs, Scaling scaling, Experiment experiment = {});

}  // namespace hetscope::sweep
