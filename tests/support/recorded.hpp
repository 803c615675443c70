#pragma once

#include <gmock/gmock.h>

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

inline auto within_15_percent_of(double expected) {
  return testing::DoubleNear(expected, 0.15 * expected);
}

}  // namespace hetscope::test
