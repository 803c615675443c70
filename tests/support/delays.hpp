#pragma once

#include <gmock/gmock.h>

#include "support/facts.hpp"

namespace hetscope::test {

/// Of each DELAY in the programs, with room for a machine that is slow to wake a thread.
inline auto one_delay() {
  return testing::AllOf(testing::Gt(0.07), testing::Lt(0.2));
}

inline double seconds(const Facts& facts, const std::string& list, const Path& frames) {
  return static_cast<double>(facts.sum(list, frames)) / 1e9;
}

inline double on_critical_path(const Facts& facts, const std::string& function) {
  return seconds(facts, "/critical_path/entries", {function});
}

/// Expects the critical path to pass through each delay, and the waits to be blamed on it.
inline void expect_to_lead_to(const Facts& facts, std::initializer_list<const char*> delays) {
  for (const char* delay : delays) {
    EXPECT_THAT(on_critical_path(facts, delay), one_delay()) << delay;
    EXPECT_THAT(seconds(facts, "/blame/peer_wait", {delay}), testing::Gt(0.07)) << delay;
  }
}

}  // namespace hetscope::test
