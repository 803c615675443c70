#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"

namespace hetscope::kineto {

/// A decimal count of microseconds, exactly: times since 1970 have 19 digits, and a double only 16.
/// Nothing if it is no number, or beyond 126 years.
std::optional<Duration> parse_microseconds(std::string_view text);

}  // namespace hetscope::kineto
