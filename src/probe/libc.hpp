#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>

namespace hetscope::probe {

// clang-format off
#define HETSCOPE_LIBC_FUNCTIONS(F) \
  F(pthread_create) F(thrd_create) F(dlclose) F(_exit) F(unshare) F(setns) \
  F(execve) F(execvpe) F(execveat) F(fexecve) F(posix_spawn) F(posix_spawnp) \
  F(sigaction) F(signal) F(sysv_signal) F(sigprocmask) F(pthread_sigmask)
// clang-format on

// The compiler warns that the functions' attributes do not carry over to the pointers, where none is needed.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
/// The functions that the probe's hooks of the same names stand before.
struct Libc {
#define HETSCOPE_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  HETSCOPE_LIBC_FUNCTIONS(HETSCOPE_DECLARE)
#undef HETSCOPE_DECLARE
};
#pragma GCC diagnostic pop

/// The first call looks them all up, so that later ones are safe in a signal handler.
const Libc& libc();

}  // namespace hetscope::probe
