#pragma once

#include <CLI/App.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/terminal.hpp"
#include "experiment/experiment.hpp"

namespace hetscope::cli {

/// The options of every command that reads measurements over a range of parameters.
struct ExperimentInput {
  std::vector<std::string> parameters;
  std::optional<std::string> scaling;
  std::optional<std::string> processors;

  /// `help` goes before the help of each.
  void add_to(CLI::App& command, const std::string& help = {});
  [[nodiscard]] bool is_given() const { return !parameters.empty() || scaling || processors; }
  [[nodiscard]] Experiment load(std::span<const std::string> files, ProgressBar& progress) const;
};

/// Its index. Throws a usage error about `option` that lists the parameters.
std::size_t find_parameter(const Experiment& experiment, std::string_view name, const std::string& option);

/// The first few go to standard error.
void print_warnings(std::span<const std::string> warnings);

}  // namespace hetscope::cli
