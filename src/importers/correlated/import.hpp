#pragma once

#include "importers/correlated/document.hpp"

namespace hetscope::correlated {

/// Adds each process to `trace`, as one shard.
void import(std::vector<Document> documents, Trace& trace);

}  // namespace hetscope::correlated
