#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "output/json/condition.hpp"
#include "report/result_table.hpp"

namespace hetscope::cli {

/// The conditions of --fail-if. A fault in one is wrong usage.
class FailConditions {
 public:
  static void add_option(CLI::App& command, std::vector<std::string>& texts);
  explicit FailConditions(const std::vector<std::string>& texts);

  [[nodiscard]] bool empty() const { return conditions_.empty(); }
  /// Names those that hold on standard error.
  [[nodiscard]] ExitStatus check(const Json& answer) const;
  /// The same for a report.
  [[nodiscard]] ExitStatus check_table(const ResultTable& report) const;
  /// The same for an answer that exists only as text.
  [[nodiscard]] ExitStatus check_text(const std::string& json) const {
    return empty() ? done : check(Json::parse(json));
  }

 private:
  std::vector<Condition> conditions_;
  bool names_steps_;
};

}  // namespace hetscope::cli
