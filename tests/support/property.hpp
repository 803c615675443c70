#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

namespace hetscope::test {

/// Checks a property on generated inputs, the same in each run. RC_PARAMS="seed=N" picks others.
template <class Property>
void for_all(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  EXPECT_TRUE(rc::check(property));
}

/// From `low` to `high`, both included.
inline int pick(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

}  // namespace hetscope::test
