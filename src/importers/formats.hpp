#pragma once

#include "base/input.hpp"
#include "importers/correlated/document.hpp"
#include "trace/health.hpp"

namespace hetscope {

/// Of the profilers that write one file. Where a folder has a run in several, the first here is read.
enum class Format : std::uint8_t {
  kineto,
  sqlite,
  nsight_report,  ///< is read together with the exports beside it
  rocprofv3_json,
  rocprof_v1,
  rocprofv3_csv,
  other_json,  ///< perhaps PyTorch's, with a long header
  foreign,
};

Format format_of(const Input& input);

/// A document for each process. Throws ForeignFile if it is no trace, and FileError if it is a useless one.
std::vector<correlated::Document> read_documents(Input& input, Health& health);

}  // namespace hetscope
