#pragma once

#include <algorithm>
#include <vector>

#include "base/time.hpp"

namespace hetscope {

/// The lower one of two. `times` is not empty.
inline Duration median(std::vector<Duration> times) {
  const auto middle = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

}  // namespace hetscope
