#pragma once

#include <limits>
#include <vector>

#include "analysis/index/timeline.hpp"

namespace hetscope {

/// What lies around a sampled stretch. Stretches with the same surroundings mostly run the same code.
struct Surroundings {
  PathId before, after;  ///< none at the ends of the thread's life
  bool follows_wakeup = false;
  bool ends_in_wakeup = false;
  bool follows_failed_test = false;  ///< a loop then goes round again, instead of handling a success
  PathId range;                      ///< the innermost, if any
  int busy_devices = 0;

  auto operator<=>(const Surroundings&) const = default;
};

/// What a pool may have in common with those of other threads and ranks.
struct PoolKind {
  Surroundings surroundings;
  Duration sample_period{};
  int length = 0;  ///< of each stretch, as a power of two times that period; 0 for all short ones

  auto operator<=>(const PoolKind&) const = default;
};

/// Numbers the pools of one rank. Once the numbers run out, slices stand for themselves.
class PoolKinds {
 public:
  struct Entry {
    PoolKind kind;
    bool has_samples = true;
  };

  PoolId add(const Entry& entry) {
    if (entries_.size() == std::numeric_limits<std::uint16_t>::max()) return PoolId::none;
    entries_.push_back(entry);
    return static_cast<PoolId>(entries_.size());
  }
  const Entry& operator[](PoolId id) const { return entries_[static_cast<std::size_t>(id) - 1]; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace hetscope
