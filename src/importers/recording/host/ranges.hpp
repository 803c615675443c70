#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "importers/recording/host/stacks.hpp"

namespace hetscope::recording {

/// The ranges of a process's threads. Each is a frame in the call paths of all that happens in it, right
/// below the innermost function that it lies in.
class Ranges {
 public:
  Ranges(const ProcessLog& log, Stacks& stacks, Trace& trace);

  /// A path of the thread at that time, with its open ranges.
  PathId insert(PathId path, Field thread, Time time);
  /// By begin, outer first.
  std::vector<Span> spans_of(Field thread);
  /// The path of the innermost open range, if any.
  PathId innermost(Field thread, Time time);

 private:
  /// A range inside the ones around it.
  using ScopeId = Id<struct ScopeTag>;
  struct Scope {
    ScopeId outer;
    PathId holder;  ///< the function that both begins and ends it
    FrameId frame;

    friend auto operator<=>(const Scope&, const Scope&) = default;
  };
  struct Range {
    Interval time;
    Scope scope;
  };
  struct OfThread {
    std::vector<std::pair<Interval, ScopeId>> ranges;
    std::map<Time, ScopeId> changes;  ///< of the innermost one
  };

  std::map<Field, std::vector<Range>> pair_marks(const ProcessLog& log, Stacks& stacks);
  Range begin(const format::Mark& mark, Stacks& stacks, Time end_of_thread);
  void cut_if_of_library(Range& unended) const;
  [[nodiscard]] bool is_in_compiler(const Scope& scope) const;
  void settle_holder(Scope& scope, PathId end);
  void nest_ranges(std::vector<Range> ranges, OfThread& thread);
  [[nodiscard]] ScopeId scope_at(Field thread, Time time) const;
  PathId insert(PathId path, ScopeId scope);

  CallTree& paths_;
  Health& health_;
  Table<ScopeId, Scope> scopes_;
  std::map<Scope, ScopeId> scope_ids_;
  std::unordered_map<Field, OfThread> threads_;
  std::map<std::pair<ScopeId, PathId>, PathId> inserted_;
};

/// "NAME at FILE:LINE" by the innermost function of the path, or else "NAME in FUNCTION".
std::string with_place(std::string_view name, const CallTree& paths, PathId path);

}  // namespace hetscope::recording
