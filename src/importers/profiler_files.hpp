#pragma once

#include <filesystem>
#include <span>

#include "base/progress.hpp"
#include "importers/correlated/document.hpp"

namespace hetscope {

/// Reads other profilers' files side by side, and gathers their documents. Throws FileError.
class ProfilerFiles {
 public:
  using Paths = std::span<const std::filesystem::path>;

  ProfilerFiles(Health& health, Progress progress) : health_(health), progress_(std::move(progress)) {}

  /// Each must be a trace.
  void read(Paths files) { read(files, false); }
  /// A folder may hold other files too, and one run in several formats. Returns false if it has no trace.
  bool read_traces_among(Paths files);

  std::vector<correlated::Document> documents() && { return std::move(documents_); }

 private:
  void read(Paths files, bool skips_foreign);
  void skip_twin(const std::filesystem::path& file);

  Health& health_;
  Progress progress_;
  std::vector<correlated::Document> documents_;
};

}  // namespace hetscope
