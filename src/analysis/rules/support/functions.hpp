#pragma once

#include "analysis/rules/support/candidate.hpp"
#include "analysis/rules/support/exchanges.hpp"

namespace hetscope::rules {

/// Functions over all their callers, each with its callees, and hot spots; without those that lie inside
/// another.
Candidates costly_functions(const Evidence& evidence, const Exchanges& exchanges);

}  // namespace hetscope::rules
