#pragma once

#include "api/analysis.hpp"
#include "output/json/value.hpp"

namespace hetscope::html {

/// They bound a page's size, however many steps and ranks the run has.
struct StepLimits {
  std::size_t columns = 150;  ///< but for one more, where the warm-up ends within a column
  std::size_t ranks = 64;
};

/// All whole steps, in columns of consecutive ones; see web/src/run/details/answer.ts.
Json step_strip(const Report& report, StepLimits limits = {});

/// What the ranks did in each of those columns; null without steps or with one rank. All members call it.
Json rank_steps(Analysis& analysis, StepLimits limits = {});

}  // namespace hetscope::html
