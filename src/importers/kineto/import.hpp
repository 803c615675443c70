#pragma once

#include <filesystem>

#include "base/progress.hpp"
#include "trace/trace.hpp"

namespace hetscope::kineto {

/// Adds a PyTorch profiler trace to `trace`, as one shard.
void import(const std::filesystem::path& file, Trace& trace, const Progress& progress);

}  // namespace hetscope::kineto
