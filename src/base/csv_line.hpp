#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace hetscope {

inline std::string_view trimmed(std::string_view text, std::string_view padding = " ") {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// The cells, without their quotes. Empty if a quote is not closed.
std::vector<std::string> split_csv_line(std::string_view line, char separator);

}  // namespace hetscope
