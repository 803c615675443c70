#pragma once

#include <chrono>
#include <filesystem>
#include <future>
#include <optional>
#include <span>

#include "base/progress.hpp"
#include "trace/trace.hpp"

namespace hetscope {

/// Keeps the traces that took long to read, for the next command. An entry serves only the executable that
/// wrote it, and only while none of the files that it came from has changed. Whatever goes wrong with one,
/// the input is just read again.
struct TraceCache {
  struct Loaded {
    Trace trace;
    std::future<void> storing;  ///< it goes on beside the analysis
  };

  /// None if the user has turned it off. Throws std::runtime_error if the size that they gave is none.
  static std::optional<TraceCache> of_user();

  /// As load_trace.
  [[nodiscard]] Loaded load(const std::vector<std::filesystem::path>& inputs, const Progress& progress) const;

  std::filesystem::path folder;
  std::uint64_t most_bytes = 2'000'000'000;  ///< of all entries; those go first that were used longest ago
  std::chrono::hours most_idle = std::chrono::days{7};
  // A trace with either is worth keeping.
  std::size_t least_events = 1'000'000;
  std::chrono::milliseconds least_time = std::chrono::seconds{2};
};

}  // namespace hetscope
