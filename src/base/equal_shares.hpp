#pragma once

#include <cstddef>
#include <vector>

#include "base/time.hpp"

namespace hetscope {

/// Divides times equally among takers that come and go, in logarithmic time for each. The nanoseconds that
/// are left over go to those that came last.
class EqualShares {
 public:
  /// Each has a larger number than those before it.
  void add(std::size_t taker);
  /// Returns what it has got since it was last asked.
  Duration collect(std::size_t taker);
  /// Likewise.
  Duration remove(std::size_t taker);
  /// There must be a taker.
  void divide(Duration time);

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  /// After Fenwick, "A new data structure for cumulative frequency tables".
  struct Sums {
    std::vector<std::int64_t> tree;

    void add(std::size_t place, std::int64_t amount);
    [[nodiscard]] std::int64_t up_to(std::size_t place) const;
    /// The first place up to which they exceed `sum`.
    [[nodiscard]] std::size_t place_beyond(std::int64_t sum) const;
  };
  struct Seat {
    std::size_t taker = 0;
    Duration collected{};  ///< of `given_to` its place
    bool is_taken = true;
  };

  [[nodiscard]] Duration given_to(std::size_t place) const {
    return to_all_ + Duration{left_over_.up_to(place)};
  }
  [[nodiscard]] std::size_t place_of(std::size_t taker) const;
  void drop_free_seats();

  std::vector<Seat> seats_;
  Sums taken_;
  Sums left_over_;  // each counts for its place and all later ones
  Duration to_all_{};
  std::size_t size_ = 0;
};

}  // namespace hetscope
