#pragma once

#include "importers/kineto/tasks.hpp"

namespace hetscope::kineto {

/// Fills `shard.needs` and `shard.awaits`: from the sync records where there are any, else by inference.
void import_dependencies(const Document& document, const Table<CallId, ApiCall>& calls,
                         const Streams& streams, Health& health, Shard& shard);

}  // namespace hetscope::kineto
