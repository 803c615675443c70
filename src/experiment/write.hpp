#pragma once

#include <string>
#include <vector>

#include "experiment/experiment.hpp"

// Extra-P refuses a file in which a series lacks a point. So both functions leave out series or points,
// whichever loses the fewest measurements, and append to `warnings` what they left out.

namespace hetscope {

std::string to_extrap_json(const Experiment& experiment, std::vector<std::string>& warnings);
std::string to_extrap_text(const Experiment& experiment, std::vector<std::string>& warnings);

}  // namespace hetscope
