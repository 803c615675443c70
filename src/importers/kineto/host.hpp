#pragma once

#include "importers/cuda_meanings.hpp"
#include "importers/kineto/document.hpp"
#include "trace/trace.hpp"

namespace hetscope::kineto {

struct ApiCall {
  const Record* record = nullptr;
  CudaCall kind = CudaCall::other;
};

/// Adds the threads, their spans and their API calls to `shard`. Returns the record behind each call.
Table<CallId, ApiCall> import_host(const Document& document, Trace& trace, Shard& shard);

}  // namespace hetscope::kineto
