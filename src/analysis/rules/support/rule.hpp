#pragma once

#include <span>
#include <string>

#include "analysis/rules/support/exchanges.hpp"
#include "analysis/rules/support/facts.hpp"
#include "analysis/rules/support/places.hpp"

namespace hetscope::rules {

/// One way in which programs lose time. It is a pattern if it has `detect`, and a kind of finding if it has
/// `propose` and `advise`. docs/extending.md goes through an example.
struct Rule {
  RuleInfo info;

  /// The instances on this member's ranks and devices.
  Instances (*detect)(const RuleInput& run, Health& health) = nullptr;
  /// Whether the rank has the events that `detect` needs. Null if all have.
  bool (*is_measurable)(const Shard& shard) = nullptr;
  /// The change that removes the instances on these paths. Null if replay cannot price that.
  Change (*remedy)(const Evidence& evidence, const Exchanges& exchanges,
                   std::span<const PathId> paths) = nullptr;

  /// The changes that may be worth a finding. Each one is then priced by a replay.
  Candidates (*propose)(const Evidence& evidence, const Exchanges& exchanges) = nullptr;
  /// Whole sentences that fit what the candidate's cost consists of.
  std::string (*advise)(const Facts& facts) = nullptr;
  /// The lines that a candidate consists of. Null if it is changed in one place, as a kernel is.
  Places (*locate)(const Evidence& evidence, const Exchanges& exchanges,
                   const Candidate& candidate) = nullptr;
};

/// A trace of tasks alone cannot show what the host's calls did.
inline bool has_calls(const Shard& shard) {
  return shard.tasks.empty() || !shard.calls.empty();
}

}  // namespace hetscope::rules
