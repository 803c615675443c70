#pragma once

#include "base/input.hpp"
#include "importers/correlated/document.hpp"
#include "trace/health.hpp"

namespace hetscope::kineto {

/// Reads a trace of PyTorch's profiler. Throws ForeignFile if it is other JSON.
correlated::Document read(Input& input, Health& health);

}  // namespace hetscope::kineto
