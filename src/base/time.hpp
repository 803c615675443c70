#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <span>

#include "base/search.hpp"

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

/// Of rows whose intervals are sorted and disjoint, those that share time with `range`.
template <class Row, class Key = std::identity>
std::span<const Row> overlapping(std::span<const Row> rows, Interval range, Key key = {}) {
  if (range.empty()) return {};
  rows = rows.subspan(
      count_leading(rows, [&](const Row& row) { return std::invoke(key, row).end <= range.begin; }));
  const auto is_inside = [&](Interval time) { return time.begin < range.end; };
  // They are mostly few.
  std::size_t bound = 1;
  while (bound < rows.size() && is_inside(std::invoke(key, rows[bound]))) bound *= 2;
  return {rows.begin(),
          std::ranges::partition_point(rows.first(std::min(bound, rows.size())), is_inside, key)};
}

/// part / whole, and 0 of nothing.
constexpr double ratio(Duration part, Duration whole) {
  return whole > Duration{} ? static_cast<double>(part.count()) / static_cast<double>(whole.count()) : 0;
}

inline Duration scaled(Duration duration, double factor) {
  return std::chrono::round<Duration>(duration * factor);
}

}  // namespace hetscope
