#include "analysis/patterns/patterns.hpp"

namespace hetscope::patterns {

/// A task started by a call that blocks; the task's duration.
Ledger host_synchronous_offload(const Run& run) {
  Ledger ledger;
  for (const Shard& shard : run.trace.shards) {
    for (const Task& task : shard.tasks) {
      if (!task.is_work() || !task.blocks_launch) continue;
      ledger.book(task.path, {.time = task.time.length(), .count = 1, .bytes = task.bytes.value_or(0)});
    }
  }
  return ledger;
}

}  // namespace hetscope::patterns
