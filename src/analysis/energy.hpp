#pragma once

#include "analysis/report.hpp"
#include "analysis/run.hpp"

namespace hetscope {

/// Fills the report's energy, and each call path's share of it; see docs/energy.md.
void attribute_energy(const Run& run, Report& report);

}  // namespace hetscope
