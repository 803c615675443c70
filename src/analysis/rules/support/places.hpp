#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/rules/support/candidate.hpp"
#include "analysis/rules/support/exchanges.hpp"

namespace hetscope::rules {

/// The paths that a report shows at one line, or in one function where it knows no line.
struct Place {
  PathId path;  ///< the costliest of them
  std::vector<PathId> paths;
  Duration cost{};  ///< an estimate of what the change saves
  Change change;
};

/// The costliest first.
using Places = std::vector<Place>;

/// Makes `whole` do all that `part` does too.
void add_change(const Change& part, Change& whole);

/// Gives each place the change that `change_at` makes of its paths.
Places group_by_place(const CallTree& paths, const std::map<PathId, Duration>& costs,
                      const std::function<Change(std::span<const PathId>)>& change_at);

/// Each cut and each dropped wait belongs to the place of its own path.
Places locate_costs(const Evidence& evidence, const Exchanges& exchanges, const Candidate& candidate);

/// The same for calls of an API. A function of the program's own is one place, whoever calls it.
Places locate_calls(const Evidence& evidence, const Exchanges& exchanges, const Candidate& candidate);

}  // namespace hetscope::rules
