#include "base/interval_set.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_runs.hpp"

namespace hetscope {

IntervalSet::IntervalSet(std::vector<Interval> intervals) : parts_(std::move(intervals)) {
  sort_runs(parts_, {}, &Interval::begin);
  std::size_t kept = 0;
  for (const Interval interval : parts_) {
    if (interval.empty()) continue;
    if (kept > 0 && interval.begin <= parts_[kept - 1].end) {
      parts_[kept - 1] = parts_[kept - 1].hull(interval);
    } else {
      parts_[kept++] = interval;
    }
  }
  parts_.resize(kept);
  if (2 * kept < parts_.capacity()) parts_.shrink_to_fit();
  before_.reserve(parts_.size() + 1);
  for (const Interval part : parts_) before_.push_back(before_.back() + part.length());
}

Duration IntervalSet::overlap_of_many(Interval range) const {
  const auto inside = parts_in(range);
  if (inside.empty()) return {};
  const auto first = static_cast<std::size_t>(inside.data() - parts_.data());
  return before_[first + inside.size()] - before_[first] -
         Interval{inside.front().begin, range.begin}.length() -
         Interval{range.end, inside.back().end}.length();
}

std::vector<Interval> IntervalSet::gaps(Interval range) const {
  std::vector<Interval> result;
  visit_gaps(range, [&](Interval gap) { result.push_back(gap); });
  return result;
}

IntervalSet IntervalSet::unite(const IntervalSet& other) const {
  if (parts_.empty() || other.parts_.empty()) return parts_.empty() ? other : *this;
  std::vector<Interval> both;
  both.reserve(parts_.size() + other.parts_.size());
  std::ranges::merge(parts_, other.parts_, std::back_inserter(both), {}, &Interval::begin, &Interval::begin);
  return IntervalSet{std::move(both)};
}

}  // namespace hetscope
