#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "importers/recording/host/backward_passes.hpp"
#include "importers/recording/host/ranges.hpp"
#include "importers/recording/process_log.hpp"

namespace hetscope::recording {

/// The OpenMP teams of a process. A worker's call paths continue the one that forked its team.
class Teams {
 public:
  struct Team {
    Field leader = 0;
    Interval fork;
    PathId fork_path;
    std::optional<Time> end;
  };
  /// A worker's time in a team.
  struct Part {
    Field team = 0;
    Time begin;
    std::optional<Time> end;
  };

  Teams(const ProcessLog& log, Stacks& stacks, Ranges& ranges, BackwardPasses& passes);

  /// Null if its fork was not recorded.
  [[nodiscard]] const Team* find(Field team) const;
  /// In time order.
  [[nodiscard]] std::span<const Part> parts_of(Field thread) const;
  /// With its ranges, and below its fork or the call of its backward pass.
  PathId path_of(Field stack, Field thread, Time time);
  PathId continued(PathId own, Field thread, Time time);

 private:
  void add_parts(Field thread, std::span<const format::ThreadEvent> events);

  Stacks& stacks_;
  Ranges& ranges_;
  BackwardPasses& passes_;
  std::unordered_map<Field, Team> teams_;
  std::unordered_map<Field, std::vector<Part>> parts_;
};

}  // namespace hetscope::recording
