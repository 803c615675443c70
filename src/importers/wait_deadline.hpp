#pragma once

#include "trace/trace.hpp"

namespace hetscope {

/// The latest end that a task may have and still be what the call waited for: the clocks differ a little.
inline Time deadline_of(const Call& wait) {
  return wait.time.end + std::min<Duration>(wait.time.length() / 10, std::chrono::microseconds{50});
}

}  // namespace hetscope
