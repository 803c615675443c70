#pragma once

#include <vector>

#include "analysis/graph/change.hpp"

// Predicts a changed run by retiming its graph, in one pass with causes before effects.
//
// A node's new time is the latest at which one of its edges is ready. The binding edge takes as long as it
// did, less what the change cuts from its pieces. A slack edge takes its stored lag. A wait that the change
// drops ends as it begins. So a replay without changes gives each node its recorded time.
//
// In the example of graph.hpp, a kernel that is twice as fast ends at 31 us and saves 19. A free kernel ends
// at 12, but the thread only begins to wait at 20. The slack edge from B now binds, the run ends at 20, and
// the saving is 30 us and not the kernel's 38. Making `log` faster saves nothing.
//
// One pass replays many changes side by side. It keeps a node's times only while later nodes need them, so
// its memory does not grow with the run.
namespace hetscope {

enum class ReplayScope : std::uint8_t {
  run,
  steady_state,  ///< on top of the graph's baseline
  recorded_steady_state,
};

/// What a change makes of a scope.
struct Replayed {
  Duration saving{};    ///< how much earlier it ends
  TimeByCost critical;  ///< the time that each cost now takes on the new critical path
};

inline constexpr std::size_t most_critical_paths = 32;

/// Only the first `critical_paths` changes get theirs, which takes a second pass, backwards.
std::vector<Replayed> replay(const Graph& graph, const CallTree& paths, std::span<const Change> changes,
                             ReplayScope scope, std::size_t critical_paths = 0);

inline Duration saving_of(const Graph& graph, const CallTree& paths, const Change& change,
                          ReplayScope scope) {
  return replay(graph, paths, {&change, 1}, scope).front().saving;
}

}  // namespace hetscope
