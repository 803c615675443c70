#pragma once

#include "analysis/index/trace_index.hpp"

namespace hetscope::html {

/// The spans and tasks of this member's ranks. Each is at least one bar.
std::size_t count_events(const TraceIndex& run);

/// The time of about that many events, on both sides of the middle of `centre`.
Interval excerpt_around(const TraceIndex& run, Interval centre, std::size_t events);

}  // namespace hetscope::html
