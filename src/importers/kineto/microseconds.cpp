#include "importers/kineto/microseconds.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace hetscope::kineto {

std::optional<Duration> parse_microseconds(std::string_view text) {
  constexpr std::int64_t largest = 4'000'000'000'000'000'000;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);

  int exponent = 0;
  const auto e = static_cast<std::size_t>(
      std::ranges::find_if(text, [](char c) { return c == 'e' || c == 'E'; }) - text.begin());
  if (e < text.size()) {
    const std::string_view digits = text.substr(e + (text.substr(e + 1).starts_with('+') ? 2 : 1));
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), exponent);
    if (error != std::errc{} || end != digits.end() || exponent < -400 || exponent > 400) return std::nullopt;
    text = text.substr(0, e);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  if (point == 0) return std::nullopt;

  std::int64_t wanted = static_cast<std::int64_t>(point) + exponent + 3;  // digits of whole nanoseconds
  std::int64_t value = 0;
  for (std::size_t i = 0; i < text.size() || wanted > 0; ++i) {
    if (i == point) continue;
    const int digit = i < text.size() ? text[i] - '0' : 0;
    if (digit < 0 || digit > 9 || (wanted > 0 && value > largest / 10)) return std::nullopt;
    if (wanted > 0) value = value * 10 + digit;
    if (wanted == 0 && digit >= 5) ++value;
    --wanted;
  }
  return Duration{negative ? -value : value};
}

}  // namespace hetscope::kineto
