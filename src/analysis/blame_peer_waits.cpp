#include "analysis/blame.hpp"

namespace hetscope {

Ledger blame_peer_waits(const Run& run, const Graph& graph,
                        const std::function<bool(const PeerWait&)>& is_chosen, const Witness& witness) {
  Ledger ledger;
  for (const Rank& rank : run.ranks) {
    for (const PeerWait& wait : rank.peer_waits) {
      if (!is_chosen(wait)) continue;
      const Interval time = wait.time.clip(run.window);
      Duration rest = time.length();
      const auto book = [&](Interval part, PathId path, const Node* culprit, const Cost& cost) {
        ledger.book(path, cost);
        if (witness) witness({part, path, culprit, {rank.index, wait.thread, wait.kernel}});
      };
      if (wait.kind != WaitKind::absent_rank) {
        graph.trace_running(graph.opening_of(wait.gate), time, [&](const Piece& piece, const Node& node) {
          book(piece.time, entry_of(piece, run.named), &node, cost_of(piece, node));
          rest -= piece.time.length();
        });
      }
      const PathId unblamed =
          wait.kind == WaitKind::absent_rank ? run.named.absent_rank : run.named.unexplained;
      if (rest > Duration{}) book({time.begin, time.begin + rest}, unblamed, nullptr, {.time = rest});
    }
  }
  return ledger;
}

}  // namespace hetscope
