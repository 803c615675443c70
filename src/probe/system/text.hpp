#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

// For the files of /proc and /sys, without the heap.

namespace hetscope::probe {

/// Removes the text up to the separator and that, and returns the former.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// Zero if the text begins with none.
inline std::int64_t number_at(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace hetscope::probe
