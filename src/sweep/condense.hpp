#pragma once

#include <optional>
#include <string>

#include "sweep/run_profile.hpp"
#include "trace/trace.hpp"

namespace hetscope::sweep {

/// Analyses a run as far as its profile needs. Throws std::runtime_error if no time is spent in `region`.
RunProfile condense(Trace trace, const std::optional<std::string>& region = {});

}  // namespace hetscope::sweep
