// Programs reset or block all signals at once. These hooks keep the sampler's out of that.

#include <utility>

#include "probe/libc.hpp"
#include "probe/sampler.hpp"

namespace hetscope::probe {
namespace {

bool is_ours(int signal) {
  return signal == sampler::own_signal && sampler::is_set_up();
}

sighandler_t swap_handler(sighandler_t handler) {
  struct sigaction action{};
  action.sa_handler = handler;
  return std::exchange(sampler::program_action(), action).sa_handler;
}

template <class Change>
int change_mask(Change change, int how, const sigset_t* set, sigset_t* old) {
  if (set == nullptr || how == SIG_UNBLOCK || !sampler::is_set_up()) return change(how, set, old);
  sigset_t without_ours = *set;
  sigdelset(&without_ours, sampler::own_signal);
  return change(how, &without_ours, old);
}

}  // namespace

extern "C" {

int sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept {
  if (!is_ours(signal)) return libc().sigaction(signal, action, old);
  const struct sigaction before = sampler::program_action();
  if (action != nullptr) sampler::program_action() = *action;
  if (old != nullptr) *old = before;
  return 0;
}

sighandler_t signal(int signal, sighandler_t handler) noexcept {
  return is_ours(signal) ? swap_handler(handler) : libc().signal(signal, handler);
}

sighandler_t sysv_signal(int signal, sighandler_t handler) noexcept {
  return is_ours(signal) ? swap_handler(handler) : libc().sysv_signal(signal, handler);
}

// What `signal` is in a program compiled as strict ISO C.
sighandler_t __sysv_signal(int signal, sighandler_t handler) noexcept {
  return sysv_signal(signal, handler);
}

int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(libc().sigprocmask, how, set, old);
}

int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(libc().pthread_sigmask, how, set, old);
}

}  // extern "C"
}  // namespace hetscope::probe
