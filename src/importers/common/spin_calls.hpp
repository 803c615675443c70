#pragma once

#include "trace/trace.hpp"

namespace hetscope {

/// A thread waits for a task by spinning on a flag, at a time when none of its spans begins or ends.
struct SpinWait {
  Interval time;
  ThreadId thread;
  PathId caller;
  TaskId task;
};

/// Gives each such wait a call and a span. It renumbers the shard's calls.
void add_spin_calls(std::vector<SpinWait> waits, Shard& shard, CallTree& paths, Health& health);

}  // namespace hetscope
