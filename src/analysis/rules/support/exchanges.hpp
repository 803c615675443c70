#pragma once

#include "analysis/graph/change.hpp"
#include "analysis/rules/support/imbalance.hpp"

namespace hetscope::rules {

/// What a rule may ask of the other members. All call it alike, so never in a branch that depends on one
/// member's ranks.
class Exchanges {
 public:
  Exchanges(const TraceIndex& run, const Graph& graph, const SteadyState& steady);

  /// Turns figures of this member's ranks into those of all.
  template <class... T>
  void sum(T&... values) const {
    run_.group.sum(values...);
  }

  [[nodiscard]] const Imbalances& imbalances(WaitKind kind) const {
    return imbalances_.at(static_cast<std::size_t>(kind));
  }
  /// Evens out the waits on these paths. The change refers to this object.
  [[nodiscard]] Change balance(WaitKind kind, std::span<const PathId> paths) const;
  /// In the steady state. It costs a replay.
  [[nodiscard]] std::vector<Duration> savings_of(std::span<const Change> changes) const;

 private:
  const TraceIndex& run_;
  const Graph& graph_;
  std::array<Imbalances, static_cast<std::size_t>(WaitKind::barrier) + 1> imbalances_;
};

}  // namespace hetscope::rules
