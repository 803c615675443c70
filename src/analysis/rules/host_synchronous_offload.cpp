#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/device_waits.hpp"
#include "analysis/rules/support/transfers.hpp"

namespace hetscope::rules {
namespace {

/// A task started by a call that blocks; the task's duration.
Instances find_blocking_launches(const RuleInput& run, Health& /*health*/) {
  Instances found;
  for (const Rank& rank : run.ranks) {
    for (const TaskId id : rank.shard->tasks.ids()) {
      const Task& task = rank.shard->tasks[id];
      if (!task.is_work() || !task.blocks_launch) continue;
      found.add(task.path, {.time = task.time.length(), .count = 1, .bytes = task.bytes.value_or(0)},
                task.time, {rank.index, {}, id});
    }
  }
  return found;
}

Change unblock_launches(const Evidence& evidence, const Exchanges& /*exchanges*/,
                        std::span<const PathId> tasks) {
  Change change;
  for (const PathId task : tasks) change.dropped_waits.push_back(evidence.paths.parent(task));
  return change;
}

/// Either the host stops waiting for such copies, or they go altogether.
Candidates propose_unblocking(const Evidence& evidence, const Exchanges& /*exchanges*/) {
  Candidates candidates = longest_waits(evidence);
  std::erase_if(candidates, [&](const Candidate& wait) { return !waits_in_copy(evidence, wait); });
  std::ranges::copy_if(exposed_transfers(evidence), std::back_inserter(candidates),
                       [&](const Candidate& copies) { return only_block(evidence, copies); });
  return candidates;
}

std::string advise_on_blocking(const Facts& facts) {
  return facts.candidate.change.dropped_waits.empty() ? advise_on_transfer(facts) : advise_on_wait(facts);
}

}  // namespace

constexpr Rule host_synchronous_offload{
    .info = {"host_synchronous_offload", "A task whose launch blocks the host.", "blocking call"},
    .detect = find_blocking_launches,
    .is_measurable = has_calls,
    .remedy = unblock_launches,
    .propose = propose_unblocking,
    .advise = advise_on_blocking,
    .locate = locate_costs};

}  // namespace hetscope::rules
