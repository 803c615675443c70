#pragma once

#include "analysis/rules/support/rule.hpp"

// Waits for other ranks and threads, after Geimer, Wolf, Wylie, Ábrahám, Becker and Mohr, "The Scalasca
// performance toolset architecture". A call that waits for several things counts for the one that comes last.
namespace hetscope::rules {

Instances find_wait_states(const RuleInput& run, WaitKind kind);

/// A candidate for each line at which a better balance saves much, and one for all the other lines together.
Candidates propose_balance(const Evidence& evidence, const Exchanges& exchanges, const Rule& rule,
                           WaitKind kind);

Places locate_imbalance(const Evidence& evidence, const Exchanges& exchanges, const Candidate& candidate);

/// As in ", most often in solve"; or nothing.
std::string where_late(const Facts& facts);

/// As in "Rank 3 is late, most often in solve".
std::string who_is_late(const Facts& facts);

template <WaitKind Kind>
Instances detect_waits(const RuleInput& run, Health& /*health*/) {
  return find_wait_states(run, Kind);
}

/// The rule `Self`, for waits that a better balance would remove.
template <WaitKind Kind, const Rule& Self>
constexpr Rule wait_state(RuleInfo info, decltype(Rule::is_measurable) is_measurable,
                          decltype(Rule::advise) advise) {
  return {
      .info = info,
      .detect = detect_waits<Kind>,
      .is_measurable = is_measurable,
      .remedy = [](const Evidence&, const Exchanges& exchanges,
                   std::span<const PathId> paths) { return exchanges.balance(Kind, paths); },
      .propose = [](const Evidence& evidence,
                    const Exchanges& exchanges) { return propose_balance(evidence, exchanges, Self, Kind); },
      .advise = advise,
      .locate = locate_imbalance};
}

}  // namespace hetscope::rules
