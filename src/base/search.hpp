#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace hetscope {
namespace detail {

/// Where this thread's last search of a table ended. Tables may share a hint, since any hint will do.
inline std::size_t& hint_for(const void* table) {
  static constinit thread_local std::array<std::size_t, 64> hints{};
  return hints[std::bit_cast<std::uintptr_t>(table) * 0x9E3779B97F4A7C15U >> 58U];
}

}  // namespace detail

/// How many rows come before the partition point. It looks first where the last search ended, because most
/// analyses go through a run in time order. They then take constant time for each search, and touch no
/// distant page of a table that lies on disk.
template <class Row, class Precedes>
std::size_t count_leading(std::span<const Row> rows, const Precedes& precedes) {
  if (rows.size() <= 2) return static_cast<std::size_t>(std::ranges::count_if(rows, precedes));
  std::size_t& hint = detail::hint_for(rows.data());
  std::size_t low = std::min(hint, rows.size());
  std::size_t high = low;
  for (std::size_t step = 1; high < rows.size() && precedes(rows[high]); step *= 4) {
    low = high + 1;
    high = std::min(high + step, rows.size());
  }
  for (std::size_t step = 1; low > 0 && !precedes(rows[low - 1]); step *= 4) {
    high = low - 1;
    low -= std::min(step, low);
  }
  const Row* const point = std::partition_point(rows.data() + low, rows.data() + high, precedes);
  return hint = static_cast<std::size_t>(point - rows.data());
}

}  // namespace hetscope
