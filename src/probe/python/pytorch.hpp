#pragma once

#include <string_view>

namespace hetscope::probe::pytorch {

/// PyTorch reads this variable while it is imported, once its libraries are loaded.
inline constexpr std::string_view start_variable = "TORCH_CPP_LOG_LEVEL";

/// Asks a loaded PyTorch for the ranges that it marks for profilers: the optimiser's step, the data loader,
/// Gloo's collectives and the program's own. Its operators are left alone, and cost nothing.
void observe();

}  // namespace hetscope::probe::pytorch
