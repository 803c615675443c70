#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "base/time.hpp"

namespace hetscope {

/// A change's place among those of one replay.
using ChangeIndex = std::uint32_t;

/// As `scaled`, but faster, by a library that the probe must do without.
inline Duration share_of(Duration time, double share) {
  return share == 1 ? time : Duration{std::llrint(static_cast<double>(time.count()) * share)};
}

/// For each of some numbered things, the changes that touch it and by what share.
class Shares {
 public:
  struct Row {
    std::uint32_t key = 0;
    ChangeIndex change = 0;
    double share = 1;
  };

  Shares() = default;
  /// The rows of one key keep their order.
  Shares(std::span<const Row> rows, std::size_t keys) : rows_(rows.size()), firsts_(keys + 2) {
    // A counting sort. While it fills them, a key's end stands in the place of the next one's beginning.
    for (const Row& row : rows) ++firsts_[row.key + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    for (const Row& row : rows) rows_[firsts_[row.key + 1]++] = row;
  }

  std::span<const Row> operator[](std::size_t key) const {
    return {rows_.data() + firsts_[key], rows_.data() + firsts_[key + 1]};
  }
  [[nodiscard]] bool empty() const { return rows_.empty(); }

 private:
  std::vector<Row> rows_;
  std::vector<std::uint32_t> firsts_;
};

}  // namespace hetscope
