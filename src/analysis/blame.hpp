#pragma once

#include <functional>

#include "analysis/graph/graph.hpp"
#include "analysis/ledger.hpp"

// Blame shifting, after Chabbi, Murthy, Fagan and Mellor-Crummey, "Scalable Performance Analysis on
// Heterogeneous Architectures with HPCToolkit". Each nanosecond of waiting is booked exactly once.

namespace hetscope {

/// Books each slice of each host wait, in equal parts, to the running tasks that the wait depends on.
Ledger blame_host_waits(const Run& run, const Graph& graph);

/// Books each device's idle time to what the thread that submits next was doing, or was waiting for.
Ledger blame_idle_devices(const Run& run, const Graph& graph);

/// Books the chosen waits for other threads and ranks to the code that was running at the end of their
/// chains.
Ledger blame_peer_waits(const Run& run, const Graph& graph,
                        const std::function<bool(const PeerWait&)>& is_chosen);

/// The cost of a piece on a chain of blame.
inline Cost cost_of(const Piece& piece, const Node& node) {
  const Duration time = piece.time.length();
  return {.time = time,
          .sampled = piece.is_sampled ? time : Duration{},
          .critical = node.is_critical ? time : Duration{}};
}

}  // namespace hetscope
