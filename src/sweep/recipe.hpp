#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sweep/design.hpp"

namespace hetscope::sweep {

/// What all runs of a sweep have in common. The command and the variables' values hold placeholders.
struct Recipe {
  std::vector<std::string> parameters;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::optional<std::string> region;
  std::vector<std::string> metrics;  ///< to count, in one more run at each point
  bool simulates = false;
  /// Sixteen bits of a hash of what was masked: enough to tell two commands apart, and too few to give a
  /// secret away.
  unsigned masked_check = 0;

  /// Throws std::invalid_argument for a parameter that is used nowhere, and for a placeholder that looks
  /// mistyped. Returns the other words in braces, which stay as they are.
  [[nodiscard]] std::vector<std::string> check() const;
  /// As it is stored and compared.
  [[nodiscard]] Recipe masked() const;
  /// With values in place of the placeholders.
  [[nodiscard]] Recipe filled(const Setting& setting) const;
};

}  // namespace hetscope::sweep
