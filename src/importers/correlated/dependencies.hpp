#pragma once

#include "importers/correlated/tasks.hpp"

namespace hetscope::correlated {

/// Fills `shard.needs` and `shard.awaits`: from the sync records where there are any, else by inference.
void import_dependencies(const Document& document, const Calls& calls, const Streams& streams, Health& health,
                         Shard& shard);

}  // namespace hetscope::correlated
