#include "base/interval_set.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_runs.hpp"

namespace hetscope {

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  sort_runs(intervals, {}, &Interval::begin);
  for (const Interval interval : intervals) {
    if (interval.empty()) continue;
    if (!parts_.empty() && interval.begin <= parts_.back().end) {
      parts_.back() = parts_.back().hull(interval);
    } else {
      parts_.push_back(interval);
    }
  }
  for (const Interval part : parts_) before_.push_back(before_.back() + part.length());
}

std::span<const Interval> IntervalSet::parts_in(Interval range) const {
  return overlapping(std::span{parts_}, range);
}

Duration IntervalSet::overlap(Interval range) const {
  const auto inside = parts_in(range);
  if (inside.empty()) return {};
  const auto first = static_cast<std::size_t>(inside.data() - parts_.data());
  return before_[first + inside.size()] - before_[first] -
         Interval{inside.front().begin, range.begin}.length() -
         Interval{range.end, inside.back().end}.length();
}

std::vector<Interval> IntervalSet::gaps(Interval range) const {
  std::vector<Interval> result;
  Time reach = range.begin;
  for (const Interval part : parts_in(range)) {
    if (reach < part.begin) result.push_back({reach, part.begin});
    reach = part.end;
  }
  if (reach < range.end) result.push_back({reach, range.end});
  return result;
}

IntervalSet IntervalSet::unite(const IntervalSet& other) const {
  std::vector<Interval> both = parts_;
  both.insert(both.end(), other.parts_.begin(), other.parts_.end());
  return IntervalSet{std::move(both)};
}

}  // namespace hetscope
