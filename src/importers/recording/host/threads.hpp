#pragma once

#include <vector>

#include "importers/recording/host/family.hpp"
#include "importers/recording/host/teams.hpp"
#include "importers/recording/process_log.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

struct AddedThreads {
  ThreadId main;
  std::map<Field, ThreadId> ids;
  std::vector<CallId> calls;  ///< the ids of the log's calls, or of those that they were made for
  std::vector<std::pair<CallId, Time>> woken_by_runtime;
};

/// Adds a process's threads with their calls. `parent` is the thread that started the process.
AddedThreads add_threads(const ProcessLog& log, Family& family, Stacks& stacks, Teams& teams, ThreadId parent,
                         Shard& shard, Health& health);

}  // namespace hetscope::recording
