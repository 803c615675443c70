#include "analysis/index/timeline.hpp"

#include <algorithm>

namespace hetscope {

std::span<const Slice> slices_in(const Timeline& timeline, Interval range) {
  return overlapping(std::span{timeline}, range, &Slice::time);
}

Timeline exact_timeline(std::span<const Span> spans) {
  Timeline timeline;
  timeline.reserve(2 * spans.size());
  std::vector<Span> open;
  Time now = Time::min();
  const auto advance = [&](Time until) {
    while (!open.empty()) {
      const Interval own{now, std::min(open.back().time.end, until)};
      if (!own.empty()) timeline.push_back(Slice{own, open.back().path});
      now = std::max(now, own.end);
      if (open.back().time.end > until) break;
      open.pop_back();
    }
    now = std::max(now, until);
  };
  for (const Span& span : spans) {
    advance(span.time.begin);
    open.push_back(span);
  }
  advance(Time::max());
  return timeline;
}

}  // namespace hetscope
