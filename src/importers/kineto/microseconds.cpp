#include "importers/kineto/microseconds.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace hetscope::kineto {

namespace {

constexpr std::int64_t largest = 4'000'000'000'000'000'000;

/// As the profiler writes them: whole ones, and up to three digits after a point.
std::optional<Duration> parse_plain(std::string_view text) {
  std::uint64_t value = 0;
  std::size_t at = 0;
  const auto take_digits = [&] {
    const std::size_t first = at;
    for (; at < text.size() && text[at] >= '0' && text[at] <= '9'; ++at)
      value = value * 10 + (text[at] - '0');
    return at - first;
  };
  if (const std::size_t whole = take_digits(); whole == 0 || whole > 16 || value > largest / 1000)
    return std::nullopt;
  if (at < text.size() && text[at] == '.') ++at;
  const std::size_t decimals = take_digits();
  if (at < text.size() || decimals > 3) return std::nullopt;
  return Duration{value * std::array{1000U, 100U, 10U, 1U}.at(decimals)};
}

std::optional<Duration> parse_any(std::string_view text) {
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

}  // namespace

std::optional<Duration> parse_microseconds(std::string_view text) {
  const std::optional<Duration> plain = parse_plain(text);
  return plain ? plain : parse_any(text);
}

}  // namespace hetscope::kineto
