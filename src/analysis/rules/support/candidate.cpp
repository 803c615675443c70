#include <algorithm>

#include "analysis/rules/support/candidate.hpp"

namespace hetscope::rules {
namespace {

std::pair<PathId, Activity> cost_key(const Change::Cut& cut) {
  return {cut.path, cut.activity};
}

}  // namespace

Duration time_cut(const Change& change, const ByCost<Duration>& costs) {
  Duration sum{};
  for (const auto& [path, activity, share] : change.cuts) sum += scaled(costs(path, activity), share);
  return sum;
}

PathId costliest(const Evidence& evidence, const Change& change) {
  const auto weight = [&](const Change::Cut& cut) {
    return std::pair{scaled(evidence.critical(cut.path, cut.activity), cut.share), cut.path};
  };
  return change.cuts.empty() ? PathId{} : std::ranges::max(change.cuts, {}, weight).path;
}

void add_if_costly(const Evidence& evidence, Candidate candidate, Candidates& candidates) {
  tidy(candidate.change);
  if (evidence.is_negligible(candidate.waited + time_cut(candidate.change, evidence.critical))) return;
  if (!candidate.path) candidate.path = costliest(evidence, candidate.change);
  candidates.push_back(std::move(candidate));
}

Change cutting(std::span<const PathId> paths, Activity activity) {
  Change change;
  for (const PathId path : paths) change.cuts.push_back({path, activity});
  return change;
}

Change::Cut fixed_cost_of(const Evidence& evidence, PathId path, Activity activity, double share) {
  const Duration all = evidence.all(path, activity);
  return {path, activity, all > Duration{} ? share * ratio(evidence.fixed(path, activity), all) : share};
}

double share_within(const Evidence& evidence, const Change& part, const Change& whole) {
  Duration within{};
  auto other = whole.cuts.begin();
  for (const Change::Cut& cut : part.cuts) {
    while (other != whole.cuts.end() && cost_key(*other) < cost_key(cut)) ++other;
    if (other != whole.cuts.end() && cost_key(*other) == cost_key(cut))
      within += scaled(evidence.all(cut.path, cut.activity), std::min(cut.share, other->share));
  }
  return ratio(within, time_cut(part, evidence.all));
}

void tidy(Change& change) {
  std::ranges::sort(change.cuts, {},
                    [](const Change::Cut& cut) { return std::pair{cost_key(cut), -cut.share}; });
  const auto repeated = std::ranges::unique(change.cuts, {}, cost_key);
  change.cuts.erase(repeated.begin(), repeated.end());
}

}  // namespace hetscope::rules
