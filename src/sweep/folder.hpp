#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "sweep/design.hpp"
#include "sweep/recipe.hpp"

namespace hetscope::sweep {

/// The layout of a sweep on disk.
struct Folder {
  std::filesystem::path root;
  std::string job;  ///< sets apart the files of runs that are made side by side

  [[nodiscard]] bool is_sweep() const;
  /// Whether it has a sound profile, of the values as they are typed now.
  [[nodiscard]] bool has(const Trial& trial) const;
  [[nodiscard]] std::filesystem::path recipe() const { return root / "sweep.json"; }
  [[nodiscard]] std::filesystem::path build() const { return root / "build.json"; }
  [[nodiscard]] std::filesystem::path profile(const Trial& trial) const;
  [[nodiscard]] std::filesystem::path failure(const Trial& trial) const;
  /// Holds the result of the run that counted kernels at that point.
  [[nodiscard]] std::filesystem::path counters(const Setting& setting) const {
    return root / "counters" / name_of(setting);
  }
  /// The output of the run that is under way, or of the last.
  [[nodiscard]] std::filesystem::path log() const {
    return job.empty() ? root / "output.log" : root / "slurm" / (job + ".log");
  }
  /// For the run that is under way.
  [[nodiscard]] std::filesystem::path workshop() const { return root / (".work" + job); }

  /// Lists the Slurm jobs that may still add runs.
  [[nodiscard]] std::filesystem::path jobs() const { return root / "slurm" / "jobs.txt"; }

  /// For a run that has no output of its own.
  void note_failure(const Trial& trial, std::string_view cause) const;

  /// Sorted by name.
  [[nodiscard]] std::vector<std::filesystem::path> profiles() const;
  [[nodiscard]] std::vector<std::filesystem::path> failures() const;
};

/// The right to add runs to a sweep, which one process and its forks have at a time.
class Claim {
 public:
  /// The folder must be new, empty, or a sweep that has this recipe or no results. Throws FileError.
  Claim(const Folder& folder, const Recipe& recipe);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_;
};

/// A folder's entries but the hidden ones, sorted by name. Empty if it is no folder.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

}  // namespace hetscope::sweep
