#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "base/time.hpp"

namespace hetscope {

/// Which of an even number of values is the median.
enum class Middle : std::uint8_t { lower, upper, mean };

/// `values` is not empty.
template <Middle Choice = Middle::lower, class Value>
Value median(std::vector<Value> values) {
  const auto middle = values.begin() + (std::ssize(values) - (Choice == Middle::upper ? 0 : 1)) / 2;
  std::ranges::nth_element(values, middle);
  if constexpr (Choice == Middle::mean) {
    if (values.size() % 2 == 0) return std::midpoint(*middle, *std::min_element(middle + 1, values.end()));
  }
  return *middle;
}

/// The first, second or third. It reorders `times`, which is not empty.
inline Duration quartile(std::span<Duration> times, int number) {
  const auto at = times.begin() + (std::ssize(times) * number / 4);
  std::ranges::nth_element(times, at);
  return *at;
}

/// The longest gap that recurs among the latest of the sorted `moments`, so that one stall does not count.
inline Duration recurring_gap(std::span<const Time> moments) {
  constexpr std::size_t most_moments = 128;
  moments = moments.last(std::min(moments.size(), most_moments));
  const auto longest = [](std::span<const Time> part) {
    Duration gap{};
    for (std::size_t at = 1; at < part.size(); ++at) gap = std::max(gap, part[at] - part[at - 1]);
    return gap;
  };
  if (moments.size() <= 2) return longest(moments);
  const std::size_t middle = moments.size() / 2;
  return std::min(longest(moments.first(middle + 1)), longest(moments.subspan(middle)));
}

}  // namespace hetscope
