#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <utility>

namespace hetscope {

/// Allots ranges of an endless space, and keeps them near its start.
class Extents {
 public:
  struct Extent {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// From the smallest gap that holds it, or else at the end.
  Extent take(std::size_t size);
  /// Returns its size.
  std::size_t give_back(std::size_t begin);

  /// Of the last that is taken.
  [[nodiscard]] std::size_t end() const { return taken_.empty() ? 0 : taken_.rbegin()->second; }

 private:
  std::map<std::size_t, std::size_t> taken_;            // their begins and ends
  std::set<std::pair<std::size_t, std::size_t>> gaps_;  // their sizes and begins
};

}  // namespace hetscope
