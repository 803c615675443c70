#pragma once

#include <vector>

#include "importers/recording/host/family.hpp"
#include "importers/recording/host/teams.hpp"

namespace hetscope::recording {

/// A call of the thread library, the OpenMP runtime or the system. Threads go by their numbers in the log.
struct ThreadWait {
  Interval time;
  Field thread = 0;
  PathId path;
  Meaning meaning = Meaning::synchronise;
  bool timed_out = false;
  std::optional<Family::Cause> cause;
  std::optional<Time> woken_by_runtime;
  Field barrier = 0;  ///< the same in all of its rounds
};

/// By begin. Those of one thread do not overlap.
std::vector<ThreadWait> find_thread_waits(const ProcessLog& log, const Family& family, Stacks& stacks,
                                          Teams& teams);

/// Tells the rounds of each barrier apart. `calls` are the ids of the waits.
std::vector<Barrier> find_barriers(std::span<const ThreadWait> waits, std::span<const CallId> calls);

/// Whether a device's runtime has started it.
bool is_runtime(const LoggedThread& thread);

/// None if no hook saw it.
std::optional<format::ThreadEvent> creation_of(const LoggedThread& thread);

}  // namespace hetscope::recording
