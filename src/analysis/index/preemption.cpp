#include "analysis/index/preemption.hpp"

#include <array>
#include <map>

#include "analysis/thresholds.hpp"
#include "base/search.hpp"
#include "base/sort_runs.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

/// A call's path and the root, or the paths before and after a gap.
using Place = std::pair<PathId, PathId>;

/// A call, or the gap between two.
struct Stretch {
  Interval time;
  Place place;
  Duration usual{};  ///< the median of those with its place
  Duration preempted{};

  [[nodiscard]] bool is_call() const { return place.second == CallTree::root; }
  [[nodiscard]] bool is_short() const { return usual < thresholds::shortest_time_slice; }
  [[nodiscard]] Duration excess() const {
    const Duration beyond = time.length() - usual;
    return beyond > usual / thresholds::preempted_excess_part + thresholds::least_preemption
               ? beyond - preempted
               : Duration{};
  }
};

/// Calls `visit(stretch)` for those that reach into `range`, in their order.
template <class Visit>
void visit_stretches(const Thread& thread, const Timeline& exact, Interval range, const Visit& visit) {
  const auto offer = [&](const Stretch& own) {
    if (!own.time.empty() && own.time.end > range.begin && own.time.begin < range.end) visit(own);
  };
  const std::size_t first =
      count_leading(std::span{exact}, [&](const Slice& own) { return own.time.end <= range.begin; });
  Slice last = first > 0 ? exact[first - 1] : Slice{.time = {thread.life.begin, thread.life.begin}};
  for (const Slice& slice : std::span{exact}.subspan(first)) {
    if (last.time.end >= range.end) return;
    offer({{last.time.end, slice.time.begin}, {last.path, slice.path}});
    offer({slice.time, {slice.path, CallTree::root}});
    last = slice;
  }
  offer({{last.time.end, thread.life.end}, {last.path, {}}});
}

std::map<Place, Duration> usual_lengths(const Thread& thread, const Timeline& exact) {
  std::map<Place, std::vector<Duration>> lengths;
  visit_stretches(thread, exact, {Time::min(), Time::max()},
                  [&](const Stretch& own) { lengths[own.place].push_back(own.time.length()); });
  std::map<Place, Duration> usual;
  for (auto& [place, own] : lengths) usual[place] = median(std::move(own));
  return usual;
}

/// Shares `delay` out among the stretches within `time`, and returns what finds no room.
Duration share_out(Duration delay, Interval time, std::span<Stretch> stretches,
                   std::vector<Interval>& placed) {
  std::vector<Interval> free;
  // The thread ran when it began each.
  for (const Stretch& stretch : stretches)
    free.push_back(time.clip({stretch.time.begin + Duration{1}, stretch.time.end}));
  const auto fill = [&](const auto& wanted) {
    const auto room = [&](std::size_t i) { return std::clamp(wanted(stretches[i]), {}, free[i].length()); };
    Duration all{};
    for (std::size_t i = 0; i < free.size(); ++i) all += room(i);
    const double share = std::min(ratio(delay, all), 1.0);
    for (std::size_t i = 0; i < free.size(); ++i) {
      const Duration taken = std::min(scaled(room(i), share), delay);
      if (taken == Duration{}) continue;
      // At the end, since a call that has waited needs a core to return.
      placed.push_back({free[i].end - taken, free[i].end});
      free[i].end -= taken;
      stretches[i].preempted += taken;
      delay -= taken;
    }
  };
  fill([](const Stretch& own) { return own.is_call() ? Duration{} : own.excess(); });
  fill([](const Stretch& own) { return own.excess(); });
  fill([](const Stretch& own) {
    const bool may_hide = own.is_call() ? own.time.length() >= thresholds::shortest_switch : !own.is_short();
    return may_hide ? own.time.length() : Duration{};
  });
  return delay;
}

}  // namespace

IntervalSet place_preemptions(const Thread& thread, const Timeline& exact) {
  if (thread.preemptions.empty()) return {};
  const std::map<Place, Duration> usual = usual_lengths(thread, exact);
  std::vector<Stretch> stretches;
  Stretch earliest;  // so far; the next delay may lie in it too
  std::vector<Interval> placed;
  Time reach = Time::max();
  Duration carried{};
  // Backwards, since a delay is only counted once it is over.
  for (const auto& [time, delay] : thread.preemptions | std::views::reverse) {
    const Interval own = time.clip({Time::min(), reach});
    const Duration due = (time.end >= reach ? carried : Duration{}) + delay;
    stretches.clear();
    visit_stretches(thread, exact, own, [&](Stretch stretch) {
      stretch.usual = usual.at(stretch.place);
      stretches.push_back(stretch.time == earliest.time ? earliest : stretch);
    });
    carried = share_out(due, own, stretches, placed);
    if (!own.empty() && !stretches.empty()) earliest = stretches.front();
    reach = std::min(reach, time.begin);
  }
  return IntervalSet{std::move(placed)};
}

Timeline merge_and_mark(const Timeline& exact, const Timeline& sampled, const IntervalSet& preempted) {
  const auto begin_of = [](std::span<const Slice> rest) {
    return rest.empty() ? Time::max() : rest.front().time.begin;
  };
  Timeline marked;
  marked.reserve(exact.size() + sampled.size() + 2 * preempted.parts().size());
  std::array<std::span<const Slice>, 2> rests{exact, sampled};
  const auto earlier = [&] { return std::ranges::min_element(rests, {}, begin_of); };
  for (auto* rest = earlier(); !rest->empty();) {
    const Slice slice = std::exchange(*rest, rest->subspan(1)).front();
    rest = earlier();
    preempted.visit_gaps(slice.time, [&](Interval time) { marked.emplace_back(slice).time = time; });
    const Interval until_next{slice.time.begin, begin_of(*rest)};
    for (const Interval time : preempted.parts_in(until_next))
      marked.push_back(Slice{time.clip(until_next), slice.path, slice.is_sampled, CpuUse::preempted});
  }
  sort_runs(marked, {}, [](const Slice& slice) { return slice.time.begin; });
  return marked;
}

}  // namespace hetscope
