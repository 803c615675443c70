#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace hetscope {

template <class Prefixes = std::initializer_list<std::string_view>>
bool starts_with_any(std::string_view text, const Prefixes& prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace hetscope
