#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/device_waits.hpp"

namespace hetscope::rules {
namespace {

/// An explicit wait that begins before the awaited work ends; its host wait.
Instances find_early_waits(const RuleInput& run, Health& /*health*/) {
  Instances found;
  for (const Rank& rank : run.ranks) {
    for (const HostWait& wait : rank.waits) {
      const Call& call = rank.shard->calls[wait.call];
      if (call.meaning == Meaning::wait)
        found.add(call.path, {.time = wait.time.length(), .count = 1}, wait.time, {rank.index, call.thread});
    }
  }
  return found;
}

Change drop_waits(const Evidence& /*evidence*/, const Exchanges& /*exchanges*/,
                  std::span<const PathId> calls) {
  return {.dropped_waits = {calls.begin(), calls.end()}};
}

Candidates propose_dropping_waits(const Evidence& evidence, const Exchanges& /*exchanges*/) {
  // The host goes on to touch managed memory, so it needs what it waits for.
  if (evidence.migrating.contains(CallTree::root)) return {};
  Candidates waits = longest_waits(evidence);
  std::erase_if(waits, [&](const Candidate& wait) { return waits_in_copy(evidence, wait); });
  return waits;
}

}  // namespace

constexpr Rule early_blocking_wait{
    .info = {"early_blocking_wait", "An explicit wait that begins before the awaited work ends.", "wait"},
    .detect = find_early_waits,
    .is_measurable = has_calls,
    .remedy = drop_waits,
    .propose = propose_dropping_waits,
    .advise = advise_on_wait,
    .locate = locate_costs};

}  // namespace hetscope::rules
