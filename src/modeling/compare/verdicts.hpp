#pragma once

#include "modeling/compare/comparison.hpp"
#include "modeling/compare/side.hpp"

namespace hetscope::modeling {

/// Judges the port at `at`, and along each parameter that has a range: that of the values which either side
/// has measured. `drift` is the standard error that all values of one side share, as a part of them.
Difference judge(const Quantity& base, const Quantity& port, const Point& at,
                 std::span<const std::optional<Range>> ranges, double drift);

/// By Welch's test.
Estimate subtract(const Reading& port, const Reading& base, Confidence confidence);

/// Fills in the values and the verdict of what has no parameters.
void judge_readings(const Reading& base, const Reading& port, Difference& result);

/// Turns the verdicts round, for a metric of which more is better.
void prefer_more(Difference& one);

}  // namespace hetscope::modeling
