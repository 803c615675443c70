#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "report/cost_by_path.hpp"

namespace hetscope {

/// The path without the tasks, API calls and system functions at its end.
PathId own_code(const CallTree& paths, PathId path);

/// The path without the system functions at its end, unless it has nothing else.
PathId without_system(const CallTree& paths, PathId path);

/// The frame whose line to show for a path: the innermost one of the program's own, else of a library.
/// Null if no such frame has a line.
const Frame* source_of(const CallTree& paths, PathId path);

/// The path up to the program's own innermost function; failing that, as `own_code`.
PathId programs_caller(const CallTree& paths, PathId path);

/// The path without the functions at its end that are inlined from other files and have no loop.
PathId without_wrappers(const CallTree& paths, PathId path);

/// The caller on a path that its user knows best: the innermost of PyTorch's modules or of the program's own
/// functions; else the outermost of the operators that call each other there.
PathId users_caller(const CallTree& paths, PathId path);

/// Likewise, but no module that lacks some of the `others` that have the same source line.
PathId shared_caller(const CallTree& paths, PathId path, std::span<const PathId> others);

/// One function, API call or task, over all its callers, with the system's internals folded into it.
struct Cause {
  std::string_view name;
  Cost cost;
  PathId path;              ///< where it costs the most; ends at `name`
  Duration time_there{};    ///< from that caller
  std::string_view inside;  ///< the system function in which it spends most of its time, if any
};

/// The largest first.
std::vector<Cause> group_causes(const CallTree& paths, const CostByPath& path_costs);

}  // namespace hetscope
