#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <string>

#include "support/facts.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {

/// A command recorded and reported by the hetscope executable, as a user would.
struct Recorded {
  /// `before` goes in front of `hetscope record`, and `options` behind it.
  explicit Recorded(const std::string& command, const std::string& before = "",
                    const std::string& options = "")
      : outcome(scratch.run(before + " hetscope record -o run " + options + " -- " + command)),
        facts(scratch.run("hetscope report run --json").out) {}

  /// What the program printed after this name.
  [[nodiscard]] double printed(const std::string& name) const {
    return std::stod(outcome.out.substr(outcome.out.find(name + ' ')).substr(name.size()));
  }

  Scratch scratch;
  Outcome outcome;
  Facts facts;
};

/// The line of a test program that ends in this comment.
inline std::int64_t line_marked(const std::string& program, const std::string& comment) {
  std::ifstream file{SOURCE_FOLDER "/tests/programs/" + program};
  std::int64_t number = 1;
  for (std::string line; std::getline(file, line) && !line.ends_with(comment);) ++number;
  return number;
}

inline auto within_15_percent_of(double expected) {
  return testing::DoubleNear(expected, 0.15 * expected);
}

}  // namespace hetscope::test
