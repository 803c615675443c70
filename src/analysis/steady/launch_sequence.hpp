#pragma once

#include <vector>

#include "analysis/index/rank.hpp"

namespace hetscope {

/// A call that starts tasks.
struct Launch {
  Interval time;
  ThreadId thread;  ///< none where the trace has no calls
  PathId path;      ///< of its first task
  bool has_kernel = false;
  bool reads_back = false;
  Duration kernel_time{};
  Interval tasks = never;
  Time done;  ///< when it, all before it and their tasks had ended
};

/// In the order of the calls. In a trace without any, each task stands for its launch. A rank without tasks
/// has its calls to other ranks instead, or else to other threads.
std::vector<Launch> launch_sequence(const Rank& rank, const CallTree& paths);

/// The time that the rank's threads spent in first uses during `time`.
Duration first_use_time(const Rank& rank, Interval time);

}  // namespace hetscope
