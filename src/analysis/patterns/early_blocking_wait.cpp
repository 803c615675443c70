#include "analysis/patterns/patterns.hpp"

namespace hetscope::patterns {

/// An explicit wait that begins before the awaited work ends; its host wait.
Ledger early_blocking_wait(const Run& run) {
  Ledger ledger;
  for (const Rank& rank : run.ranks) {
    for (const HostWait& wait : rank.waits) {
      const Call& call = rank.shard->calls[wait.call];
      if (call.meaning == Meaning::wait) ledger.book(call.path, {.time = wait.time.length(), .count = 1});
    }
  }
  return ledger;
}

}  // namespace hetscope::patterns
