#pragma once

#include "analysis/rules/support/facts.hpp"

namespace hetscope::rules {

/// Whether samples found the host's work on this path.
bool is_sampled_code(const Evidence& evidence, PathId path);

/// One candidate for each hot spot of that work.
Candidates costly_hot_spots(const Evidence& evidence);

/// For such a candidate: what it is, and what its instructions and its callees suggest.
std::string describe_hot_spot(const Facts& facts, const HotSpot& spot);
std::string step_for_hot_spot(const Facts& facts, const HotSpot& spot);

}  // namespace hetscope::rules
