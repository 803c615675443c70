#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/rules/support/evidence.hpp"
#include "report/hot_spots.hpp"

namespace hetscope::rules {

/// A group of costs that one change to a program could remove, before it is priced.
struct Candidate {
  PathId path;       ///< where it costs the most
  std::string name;  ///< replaces the path's last frame, if not empty
  Change change;
  std::uint64_t count = 0;  ///< of the tasks or rounds in it, where it is a group of those
  bool is_own_code = false;
  bool is_one_off = false;
  bool is_hidden = false;            ///< it lies within other costs, whose findings cannot see it
  bool is_diagnosis = true;          ///< it says what is wrong, and not only where the time goes
  std::string remark;                ///< a sentence of evidence that only `propose` can gather
  Duration waited{};                 ///< in the waits that it drops, evens out or reorders
  std::optional<WaitKind> balanced;  ///< the waits that it evens out
  std::optional<HotSpot> spot;       ///< where it is one
  std::set<PathId> balanced_paths;

  [[nodiscard]] bool evens_out(const PeerWait& wait) const {
    return wait.kind == balanced && balanced_paths.contains(wait.path);
  }
};

using Candidates = std::vector<Candidate>;

/// The steady-state time that a change's cuts take away, by one of the evidence's tables.
Duration time_cut(const Change& change, const ByCost<Duration>& costs);

/// The path whose cut takes the most off the critical path. None if there is no cut.
PathId costliest(const Evidence& evidence, const Change& change);

/// Adds the candidate unless its cuts are negligible. If it has no path, it gets its costliest.
void add_if_costly(const Evidence& evidence, Candidate candidate, Candidates& candidates);

/// A change that makes one activity free on these paths.
Change cutting(std::span<const PathId> paths, Activity activity);

/// Takes `share` of the usual cost off each of a path's pieces: what is far above that has another cause.
Change::Cut fixed_cost_of(const Evidence& evidence, PathId path, Activity activity, double share = 1);

/// Sorts the cuts, and keeps one of each cost.
void tidy(Change& change);

/// The share of the cost of `part` that `whole` removes too. The cuts of both are sorted by `tidy`.
double share_within(const Evidence& evidence, const Change& part, const Change& whole);

}  // namespace hetscope::rules
