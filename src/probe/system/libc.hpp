#pragma once

#include <dlfcn.h>
#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

// glibc declares these only with _FORTIFY_SOURCE.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
ssize_t __read_chk(int file, void* data, size_t size, size_t room);
ssize_t __recv_chk(int file, void* data, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int file, void* data, size_t size, size_t room, int flags, sockaddr* from,
                       socklen_t* length);
int __poll_chk(pollfd* list, nfds_t count, int timeout, size_t room);
int __ppoll_chk(pollfd* list, nfds_t count, const timespec* timeout, const sigset_t* mask, size_t room);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace hetscope::probe {

// clang-format off
#define HETSCOPE_LIBC_FUNCTIONS(F) \
  F(pthread_mutex_lock) F(pthread_mutex_timedlock) F(pthread_mutex_clocklock) F(pthread_mutex_unlock) \
  F(pthread_cond_wait) F(pthread_cond_timedwait) F(pthread_cond_clockwait) F(pthread_cond_signal) \
  F(pthread_cond_broadcast) F(sem_wait) F(sem_timedwait) F(sem_clockwait) F(sem_post) \
  F(pthread_barrier_wait) F(pthread_join) F(pthread_timedjoin_np) F(pthread_clockjoin_np) F(thrd_join) \
  F(mtx_lock) F(mtx_timedlock) F(mtx_unlock) F(cnd_wait) F(cnd_timedwait) F(cnd_signal) F(cnd_broadcast) \
  F(pthread_rwlock_rdlock) F(pthread_rwlock_timedrdlock) F(pthread_rwlock_clockrdlock) \
  F(pthread_rwlock_wrlock) F(pthread_rwlock_timedwrlock) F(pthread_rwlock_clockwrlock) F(pthread_rwlock_unlock) \
  F(pthread_spin_lock) F(pthread_spin_unlock) \
  F(socketpair) F(connect) F(accept) F(accept4) F(recv) F(__recv_chk) F(recvfrom) F(__recvfrom_chk) F(recvmsg) \
  F(send) F(sendto) F(sendmsg) \
  F(pipe) F(pipe2) F(dup) F(dup2) F(dup3) F(close) F(read) F(__read_chk) F(readv) F(write) F(writev) \
  F(poll) F(__poll_chk) F(ppoll) F(__ppoll_chk) F(select) F(pselect) \
  F(nanosleep) F(clock_nanosleep) F(thrd_sleep) F(usleep) F(sleep) \
  F(wait) F(waitpid) F(wait3) F(wait4) F(waitid) \
  F(pthread_create) F(thrd_create) F(dlclose) F(_exit) F(unshare) F(setns) \
  F(execve) F(execvpe) F(execveat) F(fexecve) F(posix_spawn) F(posix_spawnp) \
  F(fork) F(daemon) F(system) F(popen) F(getenv) F(secure_getenv) F(prctl) F(syscall) \
  F(setuid) F(setgid) F(seteuid) F(setegid) F(setreuid) F(setregid) F(setresuid) F(setresgid) \
  F(setgroups) F(initgroups) \
  F(sigaction) F(signal) F(sysv_signal) F(sigprocmask) F(pthread_sigmask) F(sigaltstack) F(sigwait) \
  F(sigtimedwait) F(signalfd)
// clang-format on

// The compiler warns that the functions' attributes do not carry over to the pointers, where none is needed.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
/// The functions that the probe's hooks of the same names stand before.
struct Libc {
#define HETSCOPE_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  HETSCOPE_LIBC_FUNCTIONS(HETSCOPE_DECLARE)             // NOLINT(bugprone-reserved-identifier)
#undef HETSCOPE_DECLARE
};
#pragma GCC diagnostic pop

namespace detail {
// They need no guard: a second thread can only come from a hook that has been here.
inline constinit Libc libc_functions{};
inline constinit bool has_libc_functions = false;
[[gnu::cold]] void find_libc_functions();
}  // namespace detail

/// The first call looks them all up, so that later ones are safe in a signal handler.
inline const Libc& libc() {
  if (!detail::has_libc_functions) detail::find_libc_functions();
  return detail::libc_functions;
}

/// Blocks all signals while it lives.
class NoSignals {
 public:
  NoSignals() {
    sigset_t all;
    sigfillset(&all);
    libc().pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  NoSignals(const NoSignals&) = delete;
  NoSignals& operator=(const NoSignals&) = delete;
  ~NoSignals() { libc().pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// A thread that no hook sees, and that takes none of the program's signals.
bool start_own_thread(pthread_t& thread, void* (*routine)(void*), void* argument = nullptr);

/// For a hook with nothing behind it: the process ends as it would have in the loader.
[[noreturn]] void end_for_lack_of(const char* function);

/// As dlsym, but the program does not hear of a failure.
template <class Pointer>
bool find_function(void* library, const char* name, Pointer& function) {
  function = reinterpret_cast<Pointer>(dlsym(library, name));
  if (function == nullptr) dlerror();
  return function != nullptr;
}

}  // namespace hetscope::probe
