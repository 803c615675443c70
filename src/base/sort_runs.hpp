#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace hetscope {

/// As std::ranges::stable_sort, but linear for what traces mostly hold: a few sorted runs, or rows that lie
/// near their places.
template <class Row, class Less = std::ranges::less, class Key = std::identity>
void sort_runs(std::vector<Row>& rows, Less less = {}, Key key = {}) {
  const auto precedes = [&](const Row& a, const Row& b) {
    return less(std::invoke(key, a), std::invoke(key, b));
  };
  std::vector<typename std::vector<Row>::iterator> starts;
  for (auto end = rows.begin(); end != rows.end();) {
    starts.push_back(end);
    end = std::is_sorted_until(end, rows.end(), precedes);
    while (starts.size() > 1) {
      const auto first = starts[starts.size() - 2];
      const auto middle = starts.back();
      if (end != rows.end() && middle - first > 2 * (end - middle)) break;
      std::inplace_merge(std::upper_bound(first, middle, *middle, precedes), middle,
                         std::lower_bound(middle, end, *std::prev(middle), precedes), precedes);
      starts.pop_back();
    }
  }
}

}  // namespace hetscope
