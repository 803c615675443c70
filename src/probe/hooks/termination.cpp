#include "probe/hooks/termination.hpp"

#include "probe/log/writer.hpp"
#include "probe/pipes.hpp"
#include "probe/python/interpreter.hpp"
#include "probe/session.hpp"
#include "probe/system/dynamic_section.hpp"
#include "probe/system/libc.hpp"

namespace hetscope::probe::termination {
namespace {

bool stands_in = false;

void terminate(int signal) {
  // The first process of a namespace ignores the signal.
  if (getpid() == 1) return;
  finish_recording();
  libc().signal(signal, SIG_DFL);
  sigset_t own{};
  sigaddset(&own, signal);
  libc().pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
  raise(signal);
}

[[gnu::constructor]] void stand_in_for_python() {
  start_session();
  if (!is_recording_process() || getpid() == 1) return;
  for (const link_map* module = &executable(); module != nullptr; module = module->l_next)
    stands_in |= python::is_interpreter(*module);
  struct sigaction inherited{};
  if (stands_in && libc().sigaction(SIGTERM, nullptr, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
    libc().signal(SIGTERM, terminate);
}

}  // namespace

sighandler_t for_kernel(int signal, sighandler_t handler) {
  return stands_in && signal == SIGTERM && handler == SIG_DFL ? terminate : handler;
}

sighandler_t for_program(sighandler_t handler) {
  return handler == terminate ? SIG_DFL : handler;
}

void finish_recording() {
  await_open_tasks();
  pipes::before_leaving();
  if (is_recording_process()) writer::finish();
}

}  // namespace hetscope::probe::termination
