#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "sweep/folder.hpp"
#include "sweep/measure.hpp"

namespace hetscope::sweep {

/// Adds runs to a sweep's folder. A signal that asks the process to end stops the run that is under way, and
/// takes effect when this object goes.
class Sweep {
 public:
  /// Someone must hold the folder's Claim. Throws FileError.
  Sweep(Folder folder, Recipe recipe, Recorder recorder);

  [[nodiscard]] bool is_interrupted() { return signals_.received() != 0; }

  /// Keeps nothing, and leaves a failure for the real runs to report.
  void warm_up(const Setting& setting);
  /// Returns why it failed, or nothing. An interrupted run leaves no trace, and is no failure.
  /// Both throw FileError if the program has been rebuilt.
  std::string run(const Trial& trial);
  /// From the runs so far; none before the first.
  [[nodiscard]] std::optional<Duration> time_for(std::span<const Trial> trials) const;

 private:
  struct Pace {
    Duration time{};
    Duration::rep runs = 0;
  };

  std::string count_once(const Setting& setting);
  /// The paths are as in RunFiles.
  std::string attempt(const Setting& setting, const std::filesystem::path& profile,
                      const std::filesystem::path& counters);

  HeldSignals signals_;
  Folder folder_;
  Recipe recipe_;
  Recorder recorder_;

  std::map<Setting, Pace> paces_;
  bool has_run_ = false;
};

}  // namespace hetscope::sweep
