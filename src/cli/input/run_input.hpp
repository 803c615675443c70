#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "api/analysis.hpp"
#include "cli/support/terminal.hpp"
#include "output/text/report.hpp"

namespace hetscope::cli {

/// The options of every command that reads one run.
struct RunInput {
  std::vector<std::string> files;
  std::optional<std::string> region;
  bool json = false;
  bool mpi = false;

  void add_to(CLI::App& command);
  void add_mpi_flag(CLI::App& command);
  /// Runs `work` alone or, with --mpi, on all processes of the job. Returns whether this is the first.
  [[nodiscard]] bool run(const std::function<void(const AnalysisGroup&)>& work) const;
  [[nodiscard]] std::vector<std::filesystem::path> paths() const;
  [[nodiscard]] Inputs inputs(ProgressBar& progress) const;
  [[nodiscard]] AnalysisOptions analysis_options() const { return {.region = region, .warn = say}; }
};

/// On standard error, for an output that has no place for it.
void warn_of_losses(const Health& health);

/// With the width and colour of standard output.
TextOptions for_terminal(TextOptions options);

}  // namespace hetscope::cli
