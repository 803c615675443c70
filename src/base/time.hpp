#pragma once

#include <algorithm>
#include <chrono>

namespace hetscope {

using Duration = std::chrono::nanoseconds;

/// The one clock of a run, to which importers convert all others. Its zero means nothing.
struct RunClock {
  using duration = Duration;
};
using Time = std::chrono::time_point<RunClock, Duration>;

/// Half-open: [begin, end).
struct Interval {
  Time begin;
  Time end;

  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr Duration length() const { return empty() ? Duration{} : end - begin; }
  [[nodiscard]] constexpr bool contains(Time time) const { return begin <= time && time < end; }
  [[nodiscard]] constexpr Interval clip(Interval other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  [[nodiscard]] constexpr Interval hull(Interval other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  friend constexpr auto operator<=>(const Interval&, const Interval&) = default;
};

/// The neutral element of Interval::hull.
inline constexpr Interval never{Time::max(), Time::min()};

/// part / whole, and 0 of nothing.
constexpr double ratio(Duration part, Duration whole) {
  return whole > Duration{} ? static_cast<double>(part.count()) / static_cast<double>(whole.count()) : 0;
}

inline Duration scaled(Duration duration, double factor) {
  return std::chrono::round<Duration>(duration * factor);
}

}  // namespace hetscope
