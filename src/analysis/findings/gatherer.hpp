#pragma once

#include <vector>

#include "analysis/rules/support/facts.hpp"

namespace hetscope {

/// Gathers from all members what the rules judge by.
class Gatherer {
 public:
  /// Needs the report's profiles, patterns, verdict and phases.
  Gatherer(const TraceIndex& run, const Graph& graph, const SteadyState& steady, const Report& report);

  [[nodiscard]] const rules::Evidence& evidence() const { return evidence_; }
  [[nodiscard]] rules::Facts facts_of(const rules::Candidate& candidate) const;

 private:
  struct RankCost {
    std::uint32_t rank;
    PathId path;
    Activity activity;
    Duration time;
  };

  void sum_pieces();
  /// Adds the other members' times to this one's.
  [[nodiscard]] RankId rank_with_most(Table<RankId, Duration>& times) const;
  [[nodiscard]] CostByPath excess_of(RankId rank) const;
  [[nodiscard]] bool stays_on_device(PathId path) const;

  const TraceIndex& run_;
  const Graph& graph_;
  rules::Evidence evidence_;
  std::vector<RankCost> by_rank_;  // of this member's
};

}  // namespace hetscope
