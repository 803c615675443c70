#include "importers/recording/host/teams.hpp"

#include <algorithm>

namespace hetscope::recording {

Teams::Teams(const ProcessLog& log, Stacks& stacks, Ranges& ranges, BackwardPasses& passes)
    : stacks_(stacks), ranges_(ranges), passes_(passes) {
  std::vector<std::pair<Field, const format::Wait*>> bounds;  // with their threads
  for (const auto& [number, thread] : log.threads) {
    add_parts(number, thread.events);
    for (const format::Wait& wait : thread.waits) {
      if (wait.reason == format::Reason::forked || wait.reason == format::Reason::closed)
        bounds.emplace_back(number, &wait);
    }
  }
  // An outer team's path is needed for those nested in it.
  std::ranges::stable_sort(bounds, {}, [](const auto& bound) { return bound.second->begin; });
  for (const auto& [thread, wait] : bounds) {
    const Interval time = to_interval(wait->begin, wait->duration);
    if (wait->reason == format::Reason::forked) {
      teams_[wait->partner] = {thread, time, path_of(wait->stack, thread, time.begin)};
    } else if (const auto team = teams_.find(wait->partner); team != teams_.end()) {
      team->second.end = time.end;
    }
  }
}

void Teams::add_parts(Field thread, std::span<const format::ThreadEvent> events) {
  std::vector<Part>& parts = parts_[thread];
  for (const format::ThreadEvent& event : events) {
    if (event.milestone == format::Milestone::enters_team)
      parts.push_back({event.subject, to_time(event.time)});
    if (event.milestone == format::Milestone::ends_its_part && !parts.empty() &&
        parts.back().team == event.subject)
      parts.back().end = std::max(to_time(event.time), parts.back().begin);
  }
  std::ranges::stable_sort(parts, {}, &Part::begin);
}

const Teams::Team* Teams::find(Field team) const {
  const auto found = teams_.find(team);
  return found == teams_.end() ? nullptr : &found->second;
}

std::span<const Teams::Part> Teams::parts_of(Field thread) const {
  const auto found = parts_.find(thread);
  return found == parts_.end() ? std::span<const Part>{} : found->second;
}

PathId Teams::path_of(Field stack, Field thread, Time time) {
  return continued(ranges_.insert(stacks_.use(stack), thread, time), thread, time);
}

PathId Teams::continued(PathId own, Field thread, Time time) {
  const std::span<const Part> parts = parts_of(thread);
  const auto next = std::ranges::upper_bound(parts, time, {}, &Part::begin);
  const Team* team = next == parts.begin() ? nullptr : find(std::prev(next)->team);
  return team == nullptr ? passes_.continued(own, time) : stacks_.beside(team->fork_path, own);
}

}  // namespace hetscope::recording
