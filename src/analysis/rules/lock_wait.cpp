#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/wait_states.hpp"

namespace hetscope::rules {

// It has no remedy, since no balance removes the waits for a lock.
constexpr Rule lock_wait{
    .info = {"lock_wait", "A wait for another thread or process at a lock, a join, a condition or a pipe."},
    .detect = detect_waits<WaitKind::lock>,
    .is_measurable = [](const Shard& shard) {
      return !shard.wakeups.empty() || !shard.remote_accesses.empty();
    }};

}  // namespace hetscope::rules
