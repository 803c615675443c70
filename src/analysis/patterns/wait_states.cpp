#include "analysis/patterns/patterns.hpp"

namespace hetscope::patterns {

/// After Geimer, Wolf, Wylie, Ábrahám, Becker and Mohr, "The Scalasca performance toolset architecture".
/// A call that waits for several things counts for the one that comes last.
Ledger wait_state(const Run& run, WaitKind kind) {
  Ledger ledger;
  for (const Rank& rank : run.ranks) {
    for (const PeerWait& wait : rank.peer_waits) {
      if (wait.kind == kind) ledger.book(wait.path, {.time = wait.time.length(), .count = 1});
    }
  }
  return ledger;
}

}  // namespace hetscope::patterns
