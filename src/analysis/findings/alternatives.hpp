#pragma once

#include "analysis/graph/graph.hpp"

namespace hetscope {

/// The run under an assumption that its trace neither proves nor rules out.
struct Alternative {
  Assumption assumption;
  PathId path;  ///< of the call that is in doubt for longest
  Graph graph;
};

/// Those that concern a notable part of the steady state. Most runs have none.
std::vector<Alternative> find_alternatives(const TraceIndex& run, const SteadyState& steady);

/// Whether a saving under an assumption is worth stating beside the usual one.
bool differ_notably(Duration one, Duration other, Duration whole);

}  // namespace hetscope
