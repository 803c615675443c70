#pragma once

#include "analysis/report.hpp"
#include "output/page.hpp"
#include "output/text.hpp"

namespace hetscope::sections {

/// What ran, who waits for whom, and how far the data can be trusted.
void summary(const Report& report, const TextOptions& options, Page& page);
/// Where host and device time went.
void bars(const Report& report, const TextOptions& options, Page& page);
/// The top causes on either side, and the patterns.
void causes(const Report& report, const TextOptions& options, Page& page);
void call_tree(const Report& report, const TextOptions& options, Page& page);

}  // namespace hetscope::sections
