#include "cli/input/run_input.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.hpp"
#include "cli/support/mpi_job.hpp"
#include "cli/support/profile_folder.hpp"
#include "launch/recording_folder.hpp"
#include "output/text/display_text.hpp"
#include "sweep/folder.hpp"

namespace hetscope::cli {

void RunInput::add_to(CLI::App& command) {
  command.add_option(
      "INPUT", files,
      "A recording, or traces of PyTorch, Nsight Systems, ROCm or Score-P (files or a folder). "
      "Default: the newest recording in this folder");
  command
      .add_option("--region", region,
                  "Judge only the time in this function or range, in place of the main loop")
      ->type_name("NAME");
  command.add_flag("--json", json, "Print everything, as JSON");
}

void RunInput::add_mpi_flag(CLI::App& command) {
  command
      .add_flag("--mpi", mpi,
                "When started by mpirun or srun, share the analysis of a large run among the processes")
      ->needs("INPUT");
}

bool RunInput::run(const std::function<void(const AnalysisGroup&)>& work) const {
  if (mpi) return run_as_mpi_job(work);
  work({});
  return true;
}

std::vector<std::filesystem::path> RunInput::paths() const {
  if (!files.empty()) return {files.begin(), files.end()};
  const std::optional<std::filesystem::path> newest = newest_recording(".");
  if (!newest) throw CLI::RequiredError("With no recording in this folder, INPUT");
  fmt::print(stderr, "hetscope: reading {}\n", printable(newest->string()));
  return {*newest};
}

Inputs RunInput::inputs(ProgressBar& progress) const {
  const std::vector<std::filesystem::path> all = paths();
  for (const std::filesystem::path& path : all) {
    if (is_profile_folder(path))
      throw FileError(path, "it was recorded with --profile, and this needs its trace");
    if (sweep::Folder{path}.is_sweep())
      throw FileError(path,
                      "it is a sweep, and this needs one run; give it to `model`, `compare` or `scaling`");
  }
  return {.files = all, .progress = progress.callback(), .cache = TraceCache::of_user()};
}

void warn_of_losses(const Health& health) {
  for (const AnomalyInfo& info : anomalies) {
    if (info.severity == Severity::loss && health[info.anomaly] > 0)
      fmt::print(stderr, "hetscope: the input is incomplete; {}: {}\n", info.label, health[info.anomaly]);
  }
  for (const std::string& note : health.notes()) fmt::print(stderr, "hetscope: {}\n", printable(note));
}

TextOptions for_terminal(TextOptions options) {
  options.width = terminal_width(STDOUT_FILENO).value_or(options.width);
  options.colour = wants_colour();
  return options;
}

}  // namespace hetscope::cli
