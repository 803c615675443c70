#include "base/equal_shares.hpp"

#include <bit>
#include <utility>

namespace hetscope {

void EqualShares::Sums::add(std::size_t place, std::int64_t amount) {
  for (; place < tree.size(); place |= place + 1) tree[place] += amount;
}

std::int64_t EqualShares::Sums::up_to(std::size_t place) const {
  std::int64_t sum = 0;
  for (std::size_t end = place + 1; end > 0; end &= end - 1) sum += tree[end - 1];
  return sum;
}

std::size_t EqualShares::Sums::place_beyond(std::int64_t sum) const {
  std::size_t place = 0;
  for (std::size_t step = std::bit_floor(tree.size()); step > 0; step /= 2) {
    if (place + step > tree.size() || tree[place + step - 1] > sum) continue;
    place += step;
    sum -= tree[place - 1];
  }
  return place;
}

void EqualShares::add(std::size_t taker) {
  if (seats_.size() == taken_.tree.size()) drop_free_seats();
  taken_.add(seats_.size(), 1);
  seats_.push_back({taker, given_to(seats_.size())});
  ++size_;
}

Duration EqualShares::collect(std::size_t taker) {
  const std::size_t place = place_of(taker);
  const Duration given = given_to(place);
  return given - std::exchange(seats_[place].collected, given);
}

Duration EqualShares::remove(std::size_t taker) {
  const std::size_t place = place_of(taker);
  seats_[place].is_taken = false;
  taken_.add(place, -1);
  --size_;
  return given_to(place) - seats_[place].collected;
}

void EqualShares::divide(Duration time) {
  const auto takers = static_cast<std::int64_t>(size_);
  to_all_ += time / takers;
  if (const std::int64_t rest = time.count() % takers; rest > 0)
    left_over_.add(taken_.place_beyond(takers - rest), 1);
}

std::size_t EqualShares::place_of(std::size_t taker) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(seats_, taker, {}, &Seat::taker) - seats_.begin());
}

void EqualShares::drop_free_seats() {
  for (std::size_t place = 0; place < seats_.size(); ++place) seats_[place].collected -= given_to(place);
  std::erase_if(seats_, [](const Seat& seat) { return !seat.is_taken; });
  to_all_ = {};
  taken_.tree.assign(2 * size_ + 4, 0);
  left_over_.tree = taken_.tree;
  for (std::size_t place = 0; place < size_; ++place) taken_.add(place, 1);
}

}  // namespace hetscope
