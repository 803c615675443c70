#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/transfers.hpp"

namespace hetscope::rules {
namespace {

/// Whether `task` had to wait for `before`, its last predecessor: in the queue, or, behind a blocking
/// upload, on the host that could not launch it.
bool holds_up(const Rank& rank, TaskId before, TaskId task) {
  const Task& earlier = rank.shard->tasks[before];
  const bool holds_host = earlier.blocks_launch && earlier.direction == Direction::to_device;
  return holds_host || earlier.time.end > rank.submitted(task);
}

void add_late_transfers(const RuleInput& run, const Rank& rank, Instances& found) {
  const Shard& shard = *rank.shard;
  Table<TaskId, bool> seen(shard.tasks.size());
  for (const TaskId kernel : shard.tasks.ids()) {
    if (shard.tasks[kernel].kind != TaskKind::kernel) continue;
    // Back along the chain of copies, memsets and markers that held the kernel up.
    for (TaskId held = kernel, before = rank.last_needed(held); before; before = rank.last_needed(before)) {
      const Task& task = shard.tasks[before];
      if (task.kind == TaskKind::kernel || seen[before] || !holds_up(rank, before, held)) break;
      seen[before] = true;
      if (task.is_work()) held = before;
      if (task.kind != TaskKind::copy) continue;
      const Duration hidden = run.devices[task.device].compute.overlap(task.time);
      if (hidden == task.time.length()) continue;
      found.add(
          task.path,
          {.time = task.time.length(), .overlapped = hidden, .count = 1, .bytes = task.bytes.value_or(0)},
          task.time, {rank.index, {}, before});
    }
  }
}

/// A copy that holds up a kernel and is not wholly overlapped by kernels; its duration.
Instances find_late_transfers(const RuleInput& run, Health& /*health*/) {
  Instances found;
  for (const Rank& rank : run.ranks) add_late_transfers(run, rank, found);
  return found;
}

Change hide_transfers(const Evidence& /*evidence*/, const Exchanges& /*exchanges*/,
                      std::span<const PathId> copies) {
  return cutting(copies, Activity::transfer);
}

Candidates propose_hiding_transfers(const Evidence& evidence, const Exchanges& /*exchanges*/) {
  Candidates candidates = exposed_transfers(evidence);
  std::erase_if(candidates, [&](const Candidate& copies) { return only_block(evidence, copies); });
  return candidates;
}

}  // namespace

constexpr Rule late_transfer{
    .info = {.key = "late_transfer",
             .glossary = "A copy that holds up a kernel and is not wholly overlapped by kernels.",
             .label = "transfer",
             .has_exposed_time = true},
    .detect = find_late_transfers,
    .remedy = hide_transfers,
    .propose = propose_hiding_transfers,
    .advise = advise_on_transfer,
    .locate = locate_costs};

}  // namespace hetscope::rules
