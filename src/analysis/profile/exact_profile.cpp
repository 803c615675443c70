#include "analysis/profile/exact_profile.hpp"

#include <map>

namespace hetscope {
namespace {

using Entries = std::vector<std::pair<PathId, Cost>>;

/// The exact nodes of one thread, each known by the first path with its names.
class Owners {
 public:
  Owners(const Thread& thread, const CallTree& paths, const Table<PathId, PathId>& by_names, Duration total)
      : paths_(paths), by_names_(by_names) {
    own_times_[CallTree::root] = total;
    for (const Span& range : thread.ranges) own_times_[by_names_[range.path]] += range.time.length();
    Table<TallyId, PathId> innermost;  // the exact node at or above each
    for (const Tally& tally : thread.tallies) {
      const PathId holder = range_or(tally.caller ? innermost[tally.caller] : CallTree::root, tally.path);
      const PathId own = by_names_[tally.path];
      innermost.add(tally.time ? own : holder);
      if (!tally.time) continue;
      own_times_[own] += *tally.time;
      own_times_[holder] -= *tally.time;
      callees_.try_emplace({holder, paths_.frame(own).name}, own);
    }
    for (const Span& range : thread.ranges)
      own_times_[owner_of(paths_.parent(range.path))] -= range.time.length();
  }

  /// A function may be reached through other code that is not instrumented than at its first visit.
  PathId owner_of(PathId path) {
    if (own_times_.contains(by_names_[path])) return by_names_[path];
    if (const auto known = owners_.find(path); known != owners_.end()) return known->second;
    const PathId outer = owner_of(paths_.parent(path));
    const auto callee = callees_.find({outer, paths_.frame(path).name});
    return owners_[path] = callee == callees_.end() ? outer : callee->second;
  }

  [[nodiscard]] const std::map<PathId, Duration>& own_times() const { return own_times_; }

 private:
  /// The innermost of the thread's ranges between a function and its caller, or else that caller.
  [[nodiscard]] PathId range_or(PathId caller, PathId path) const {
    for (; paths_.depth(path) > paths_.depth(caller); path = paths_.parent(path)) {
      if (paths_.frame(path).is_range && own_times_.contains(by_names_[path])) return by_names_[path];
    }
    return caller;
  }

  const CallTree& paths_;
  const Table<PathId, PathId>& by_names_;
  std::map<PathId, Duration> own_times_;
  std::map<std::pair<PathId, std::string_view>, PathId> callees_;
  std::unordered_map<PathId, PathId> owners_;
};

/// Stretches the sampled parts so that all add up to `time`. Returns what is left, if none was sampled.
Duration fit(Entries& entries, Duration time) {
  Duration sampled{};
  for (const auto& [path, cost] : entries) {
    time -= cost.time - cost.sampled;
    sampled += cost.sampled;
  }
  time = std::max(time, Duration{});
  Duration seen{};
  Duration given{};
  for (auto& [path, cost] : entries) {
    if (cost.sampled == Duration{}) continue;
    seen += cost.sampled;
    const Duration share = (seen == sampled ? time : scaled(time, ratio(seen, sampled))) - given;
    given += share;
    const Duration total = cost.time - cost.sampled + share;
    for (Duration* part : {&cost.overlapped, &cost.standby, &cost.active, &cost.system, &cost.page_faults,
                           &cost.preempted, &cost.blocked})
      *part = scaled(*part, ratio(total, cost.time));
    cost.time = total;
    cost.sampled = share;
  }
  return time - given;
}

}  // namespace

CostByPath ExactProfile::correct(const Thread& thread, const CostByPath& sampled) {
  if (by_names_.empty()) {
    std::map<std::pair<PathId, std::string_view>, PathId> first;
    by_names_.add(CallTree::root);
    for (const PathId path : paths_.ids() | std::views::drop(1))
      by_names_.add(
          first.try_emplace({by_names_[paths_.parent(path)], paths_.frame(path).name}, path).first->second);
  }
  Owners owners{thread, paths_, by_names_, sampled.total().time};
  std::map<PathId, Entries> by_owner;
  for (const auto& entry : std::map{sampled.begin(), sampled.end()})
    by_owner[owners.owner_of(entry.first)].emplace_back(entry);

  CostByPath exact;
  for (const auto& [owner, time] : owners.own_times()) {
    Entries& entries = by_owner[owner];
    const Duration unsampled = fit(entries, time);
    const bool is_root = owner == CallTree::root;
    if (unsampled > Duration{})
      exact.book(is_root ? unsampled_ : owner, {.time = unsampled, .active = unsampled});
    const bool is_undivided = !is_root && std::ranges::all_of(entries, [&, own = owner](const auto& entry) {
      return entry.second.sampled == Duration{} || by_names_[entry.first] == own;
    });
    for (auto& [path, cost] : entries) {
      if (is_undivided) cost.sampled = {};
      exact.book(path, cost);
    }
  }
  for (const Tally& tally : thread.tallies) exact.book(tally.path, {.count = tally.visits});
  for (const Span& range : thread.ranges) exact.book(range.path, {.count = 1});
  return exact;
}

}  // namespace hetscope
