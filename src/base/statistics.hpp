#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/time.hpp"

namespace hetscope {

/// The lower one of two. `times` is not empty.
inline Duration median(std::vector<Duration> times) {
  const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

/// The first, second or third. It reorders `times`, which is not empty.
inline Duration quartile(std::span<Duration> times, int number) {
  const auto at = times.begin() + (std::ssize(times) * number / 4);
  std::ranges::nth_element(times, at);
  return *at;
}

}  // namespace hetscope
