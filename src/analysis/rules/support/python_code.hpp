#pragma once

#include "analysis/rules/support/facts.hpp"

namespace hetscope::rules {

/// A data loader stands at the program's own function that has most of its time.
void place_data_loader(const Evidence& evidence, Candidate& candidate);

/// The next step for the sampled code of a Python program, where that language or its frameworks have one of
/// their own; else nothing.
std::string step_for_python(const Facts& facts);

/// For a hot spot in Python that has no other.
std::string step_for_python_spot(const Facts& facts);

}  // namespace hetscope::rules
