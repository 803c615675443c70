#include "probe/openmp/team.hpp"

#include <utility>

#include "probe/regions/function_table.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe::openmp {
namespace {

using format::Reason;

constexpr auto relaxed = std::memory_order_relaxed;

/// The same in all teams that a thread forks. The top bit keeps teams apart from barriers' addresses.
Field first_team_of(const ThreadLog& log) {
  return Field{1} << 63U | log.number << 32U;
}

void set_team(TeamState& state, Field team) {
  if (state.depth < state.teams.size()) state.teams[state.depth] = team;
  state.team.store(state.depth < state.teams.size() ? team : 0, relaxed);
}

/// Null unless the thread is in a recorded team.
ThreadLog* log_in_team() {
  ThreadLog* log = log_of_program();
  return log != nullptr && log->team.team.load(relaxed) != 0 ? log : nullptr;
}

/// A wait that tasks can end is taken to be ended by the team's last task event. Finding out which task it
/// was would take a write to shared memory for each.
void record_wait_for_task(ThreadLog& log, Construct construct, Reason reason) {
  const Interval time{log.team.waits_since, now()};
  if (time.length() < shortest_wait) return;
  Waker last;
  for (const ThreadLog* other = ThreadLog::first(); other != nullptr; other = other->next) {
    if (other == &log || other->team.team.load(relaxed) != current_team()) continue;
    Time event = other->team.finished_task.load(relaxed);
    if (reason == Reason::signalled) event = std::max(event, other->team.made_task.load(relaxed));
    if (event > last.time) last = {other->number, event};
  }
  record_woken_wait(log, name_of(construct), time, reason, last);
}

Field context_of_fork(const ThreadLog& log) {
  const FunctionTable* table = log.functions.load(relaxed);
  return table != nullptr ? mix(log.context.value(), address_of(table->current())) : 0;
}

void inherit_context(ThreadLog& worker, Field team) {
  for (const ThreadLog* log = ThreadLog::first(); log != nullptr; log = log->next) {
    if (first_team_of(*log) >> 32U == team >> 32U)
      worker.context.inherit(log->team.fork_context.load(relaxed));
  }
}

}  // namespace

std::string_view name_of(Construct construct) {
  switch (construct) {
    case Construct::loop: return "omp for barrier";
    case Construct::sections: return "omp sections barrier";
    case Construct::single: return "omp single barrier";
    case Construct::closing: return format::closing_barrier;
    case Construct::taskwait: return "omp taskwait";
    case Construct::taskgroup: return "omp taskgroup";
    default: return "omp barrier";
  }
}

Field begin_fork() {
  ThreadLog* log = own_log;
  if (log == nullptr) return 0;
  TeamState& state = log->team;
  ++state.depth;
  state.is_forking = true;
  set_team(state, log_of_program() != nullptr ? first_team_of(*log) | ++state.forks : 0);
  state.fork_context.store(context_of_fork(*log), relaxed);
  state.fork_begin = now();
  return current_team();
}

void end_fork(bool is_alone) {
  if (own_log != nullptr) own_log->team.is_forking = false;
  ThreadLog* log = log_in_team();
  if (log == nullptr) return;
  if (is_alone) return set_team(log->team, 0);
  record_wait(*log, "omp parallel", {log->team.fork_begin, now()}, Reason::forked, current_team());
}

void end_region() {
  if (own_log == nullptr || own_log->team.depth == 0) return;
  TeamState& state = own_log->team;
  --state.depth;
  set_team(state, state.teams[std::min(state.depth, state.teams.size() - 1)]);
}

void enter_team(Field team) {
  ThreadLog* log = log_of_program();
  if (log == nullptr) return;
  log->team.waits_in = Construct::none;
  set_team(log->team, team);
  if (has_instrumented_functions.load(relaxed)) inherit_context(*log, team);
  record_milestone(*log, now(), format::Milestone::enters_team, team);
}

Field current_team() {
  return own_log != nullptr ? own_log->team.team.load(relaxed) : 0;
}

bool leads_team() {
  return own_log != nullptr && current_team() >> 32U == first_team_of(*own_log) >> 32U;
}

void begin_wait(Construct construct) {
  ThreadLog* log = log_in_team();
  if (log == nullptr || construct == Construct::none) return;
  log->team.waits_in = construct;
  log->team.waits_since = now();
  if (construct == Construct::closing && !leads_team())
    record_milestone(*log, log->team.waits_since, format::Milestone::ends_its_part, current_team());
}

void end_wait(Construct construct) {
  ThreadLog* log = log_in_team();
  if (log == nullptr || std::exchange(log->team.waits_in, Construct::none) == Construct::none) return;
  if (construct == Construct::taskwait || construct == Construct::taskgroup)
    return record_wait_for_task(*log, construct, Reason::released);
  const Interval time{log->team.waits_since, now()};
  if (construct == Construct::closing) return record_wait(*log, {}, time, Reason::closed, current_team());
  record_wait(*log, name_of(construct), time, Reason::barrier, current_team());
}

void forget_wait() {
  if (own_log != nullptr) own_log->team.waits_in = Construct::none;
}

void note_new_task() {
  if (ThreadLog* log = log_in_team()) log->team.made_task.store(now(), relaxed);
}

Construct begin_task() {
  ThreadLog* log = log_in_team();
  if (log == nullptr) return Construct::none;
  const Construct interrupted = std::exchange(log->team.waits_in, Construct::none);
  if (interrupted != Construct::none) record_wait_for_task(*log, interrupted, Reason::signalled);
  return interrupted;
}

void end_task() {
  if (ThreadLog* log = log_in_team()) log->team.finished_task.store(now(), relaxed);
}

}  // namespace hetscope::probe::openmp
