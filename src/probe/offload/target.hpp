#pragma once

#include <omp-tools.h>

#include <string_view>

// OpenMP's target constructs, for the OMPT tool.

namespace hetscope::probe::offload {

void set_target_callbacks(ompt_set_callback_t set_callback);

/// Before a fork. The team that LLVM's runtime forks of its own accord runs deferred constructs, and is no
/// part of the program.
void notice_helpers(const void* fork_code, const void* runtime_code);

/// The task of a construct with `nowait`, which a helper thread will run. This sets its data.
void defer(ompt_data_t& task);
bool is_deferred(const ompt_data_t& task);
/// The thread turns to this task.
void switch_to(const ompt_data_t* task);

/// A taskwait or the like; also when it goes on after a task.
void begin_wait_for_deferred();
/// False if the thread has never deferred any.
bool end_wait_for_deferred(std::string_view name);

}  // namespace hetscope::probe::offload
