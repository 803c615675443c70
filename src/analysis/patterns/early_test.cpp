#include "analysis/patterns/patterns.hpp"

namespace hetscope::patterns {

/// A query that finds the work unfinished; the call's duration.
Ledger early_test(const Run& run) {
  Ledger ledger;
  for (const Shard& shard : run.trace.shards) {
    for (const Call& call : shard.calls) {
      if (call.found_unfinished && call.is_device_api())
        ledger.book(call.path, {.time = call.time.length(), .count = 1});
    }
  }
  return ledger;
}

}  // namespace hetscope::patterns
