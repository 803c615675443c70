#include "analysis/rules/support/places.hpp"

#include "report/causes.hpp"

namespace hetscope::rules {
namespace {

/// A file and a line; or a function's name.
using PlaceKey = std::pair<std::string_view, std::uint32_t>;

PlaceKey key_of_place(const CallTree& paths, PathId path) {
  const Frame* source = source_of(paths, path);
  if (source != nullptr && source->line != 0) return {source->file, source->line};
  return {paths.frame(users_caller(paths, path)).name, 0};
}

}  // namespace

void add_change(const Change& part, Change& whole) {
  std::ranges::copy(part.cuts, std::back_inserter(whole.cuts));
  std::ranges::copy(part.dropped_waits, std::back_inserter(whole.dropped_waits));
  std::ranges::copy(part.delays, std::back_inserter(whole.delays));
}

Places group_by_place(const CallTree& paths, const std::map<PathId, Duration>& costs,
                      const std::function<Change(std::span<const PathId>)>& change_at) {
  std::map<PlaceKey, Place> by_key;
  for (const auto& [path, cost] : costs) {
    Place& place = by_key[key_of_place(paths, path)];
    if (!place.path || cost > costs.at(place.path)) place.path = path;
    place.paths.push_back(path);
    place.cost += cost;
  }
  Places places;
  for (auto& [key, place] : by_key) {
    place.change = change_at(place.paths);
    tidy(place.change);
    places.push_back(std::move(place));
  }
  std::ranges::stable_sort(places, std::greater{}, &Place::cost);
  return places;
}

Places locate_costs(const Evidence& evidence, const Exchanges& /*exchanges*/, const Candidate& candidate) {
  const Change& whole = candidate.change;
  std::map<PathId, Duration> costs;
  for (const auto& [path, activity, share] : whole.cuts) {
    if (evidence.all(path, activity) > Duration{})
      costs[path] += scaled(evidence.critical(path, activity), share);
  }
  for (const PathId call : whole.dropped_waits) {
    if (evidence.visits[call].count > 0) costs[call] += evidence.host_waits.at(call);
  }
  return group_by_place(evidence.paths, costs, [&](std::span<const PathId> paths) {
    Change part;
    for (const PathId path : paths) {
      std::ranges::copy(std::ranges::equal_range(whole.cuts, path, {}, &Change::Cut::path),
                        std::back_inserter(part.cuts));
      if (std::ranges::binary_search(whole.dropped_waits, path)) part.dropped_waits.push_back(path);
    }
    return part;
  });
}

Places locate_calls(const Evidence& evidence, const Exchanges& exchanges, const Candidate& candidate) {
  return is_call(evidence.paths.frame(candidate.path).origin) ? locate_costs(evidence, exchanges, candidate)
                                                              : Places{};
}

}  // namespace hetscope::rules
