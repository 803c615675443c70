#pragma once

#include <filesystem>
#include <optional>

#include "launch/held_signals.hpp"
#include "launch/launch.hpp"

namespace hetscope {

/// Runs the command under the probe, with no input and with its output in `log`. Returns its wait status, or
/// none if the deadline or a held signal came first. Either way, it ends all descendants of this process, so
/// call it in one that has no other children.
std::optional<int> run_contained(const Launch& launch, const std::filesystem::path& log, Deadline deadline,
                                 HeldSignals& signals);

}  // namespace hetscope
