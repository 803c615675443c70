#pragma once

#include <utility>

#include "probe/system/system.hpp"

namespace hetscope::probe {

/// A hash of what a thread's call paths hold besides its own stack: its open ranges, and the place where its
/// OpenMP team was forked. An instrumented function is tallied apart in each. All zeros is its initial state.
class Context {
 public:
  [[nodiscard]] Field value() const { return value_; }
  void inherit(Field value) { value_ = value; }

  void push(Field name) {
    if (depth_++ < outer_.size()) outer_[depth_ - 1] = std::exchange(value_, mix(value_, name));
  }
  void pop() {
    if (depth_ == 0) return;
    if (--depth_ < outer_.size()) value_ = outer_[depth_];
  }

 private:
  Field value_ = 0;
  std::size_t depth_ = 0;
  std::array<Field, 32> outer_{};
};

}  // namespace hetscope::probe
