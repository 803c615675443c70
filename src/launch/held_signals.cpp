#include "launch/held_signals.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace hetscope {

HeldSignals::HeldSignals() {
  std::signal(SIGCHLD, SIG_DFL);  // if ignored, there would be no status
  sigemptyset(&held_);
  sigaddset(&held_, SIGCHLD);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    // A blocked signal is kept even if it is ignored, which would undo nohup.
    if (action.sa_handler != SIG_IGN) sigaddset(&held_, signal);
  }
  sigprocmask(SIG_BLOCK, &held_, &blocked_before_);
}

void HeldSignals::pause(Deadline deadline) {
  using namespace std::chrono;
  const nanoseconds left = std::max<nanoseconds>(deadline - steady_clock::now(), 0ns);
  const timespec limit{left / 1s, (left % 1s).count()};
  const int signal = sigtimedwait(&held_, nullptr, &limit);
  if (signal > 0 && signal != SIGCHLD) received_ = signal;
}

int HeldSignals::received() {
  sigset_t endings = held_;
  sigdelset(&endings, SIGCHLD);
  const timespec no_wait{};
  if (const int signal = sigtimedwait(&endings, nullptr, &no_wait); signal > 0) received_ = signal;
  return received_;
}

void HeldSignals::release() const {
  sigprocmask(SIG_SETMASK, &blocked_before_, nullptr);
  if (received_ != 0) std::raise(received_);
}

pid_t HeldSignals::fork_child(int when_orphaned) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, when_orphaned);
    if (getppid() != parent) _exit(1);
  }
  return child;
}

}  // namespace hetscope
