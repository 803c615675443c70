#pragma once

#include <span>
#include <vector>

#include "base/fields.hpp"
#include "base/time.hpp"

namespace hetscope {

/// The union of some intervals.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(std::vector<Interval> intervals);

  /// Disjoint, not empty, not touching, in time order.
  [[nodiscard]] std::span<const Interval> parts() const { return parts_; }
  /// The parts that reach into `range`, not clipped.
  [[nodiscard]] std::span<const Interval> parts_in(Interval range) const {
    if (parts_.size() > 1) return overlapping(parts(), range);
    return parts_.empty() || parts_.front().clip(range).empty() ? std::span<const Interval>{} : parts();
  }

  [[nodiscard]] Duration length() const { return before_.back(); }
  [[nodiscard]] Duration overlap(Interval range) const {
    if (parts_.size() > 1) return overlap_of_many(range);
    return parts_.empty() ? Duration{} : parts_.front().clip(range).length();
  }
  [[nodiscard]] std::vector<Interval> gaps(Interval range) const;
  /// Calls `visit(gap)` for each of those.
  template <class Visit>
  void visit_gaps(Interval range, const Visit& visit) const {
    for (const Interval part : parts_in(range)) {
      if (range.begin < part.begin) visit(Interval{range.begin, part.begin});
      range.begin = part.end;
    }
    if (!range.empty()) visit(range);
  }
  [[nodiscard]] IntervalSet unite(const IntervalSet& other) const;

 private:
  [[nodiscard]] Duration overlap_of_many(Interval range) const;

  std::vector<Interval> parts_;
  std::vector<Duration> before_{Duration{}};  // before_[i] is the length of the first i parts

  HETSCOPE_FIELDS(IntervalSet, parts_, before_)
};

}  // namespace hetscope
