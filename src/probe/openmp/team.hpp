#pragma once

#include "probe/openmp/team_state.hpp"

// What the calling thread does in OpenMP, as OMPT and the hooks for libgomp both report it.

namespace hetscope::probe::openmp {

std::string_view name_of(Construct construct);

/// Before the runtime starts a team. Returns the team's number, or none if it will not be recorded.
Field begin_fork();
/// When the thread that forked begins its own part. A team of one waits for nothing and is not recorded.
void end_fork(bool is_alone);
/// After its closing barrier.
void end_region();
/// When a worker begins its part.
void enter_team(Field team);

Field current_team();
/// Whether the thread forked its current team.
bool leads_team();

/// Also when a wait goes on after a task. A worker's wait in Construct::closing has no end.
void begin_wait(Construct construct);
void end_wait(Construct construct);
/// For a barrier that turned out not to be one.
void forget_wait();

void note_new_task();
/// The runtime runs tasks inside waits. Returns the wait that this one interrupts, if any.
Construct begin_task();
void end_task();

}  // namespace hetscope::probe::openmp
