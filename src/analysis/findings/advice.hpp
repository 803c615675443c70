#pragma once

#include "analysis/findings/candidates.hpp"

namespace hetscope::findings {

/// Looks at what the candidate's cost consists of, and fills the finding's advice and whether it is one-off.
void advise(const Evidence& evidence, const Candidate& candidate, Finding& finding);

/// How to record better, where the input's stacks are too poor to name a cause.
std::vector<std::string> recording_hints(const Evidence& evidence);

}  // namespace hetscope::findings
