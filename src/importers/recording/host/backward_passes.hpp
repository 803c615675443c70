#pragma once

#include <map>

#include "importers/recording/host/ranges.hpp"
#include "importers/recording/process_log.hpp"

namespace hetscope::recording {

/// Cuts the callers' waits for their passes into stretches, by their ends. A stretch has no pass where
/// several are awaited, since their work then takes turns on one thread.
std::map<Time, PathId> stretches_of_passes(std::span<const Span> waits);

/// For a GPU, PyTorch runs the backward pass on a thread of its own, while the caller waits. That thread's
/// call paths continue the caller's, so that they lead to a line of the program.
class BackwardPasses {
 public:
  BackwardPasses(const ProcessLog& log, Stacks& stacks, Ranges& ranges, CallTree& paths);

  /// The same path, unless it is of such a thread.
  PathId continued(PathId own, Time time);

 private:
  PathId graft(PathId pass, PathId path);

  CallTree& paths_;
  std::map<Time, PathId> passes_;  // by the ends of their stretches
  std::map<std::pair<PathId, PathId>, PathId> grafts_;
};

}  // namespace hetscope::recording
