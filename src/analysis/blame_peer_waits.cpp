#include "analysis/blame.hpp"

namespace hetscope {

Ledger blame_peer_waits(const Run& run, const Graph& graph,
                        const std::function<bool(const PeerWait&)>& is_chosen) {
  Ledger ledger;
  for (const Rank& rank : run.ranks) {
    for (const PeerWait& wait : rank.peer_waits) {
      if (!is_chosen(wait)) continue;
      const Interval time = wait.time.clip(run.window);
      Duration rest = time.length();
      if (wait.kind != WaitKind::absent_rank) {
        graph.trace_running(graph.opening_of(wait.gate), time, [&](const Piece& piece, const Node& node) {
          ledger.book(entry_of(piece, run.named), cost_of(piece, node));
          rest -= piece.time.length();
        });
      }
      if (rest > Duration{})
        ledger.book(wait.kind == WaitKind::absent_rank ? run.named.absent_rank : run.named.unexplained,
                    {.time = rest});
    }
  }
  return ledger;
}

}  // namespace hetscope
