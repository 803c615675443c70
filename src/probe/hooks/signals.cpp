// Programs reset, block or await all signals at once, and give their handlers stacks with no room for a
// sample. These hooks keep the sampler out of that.

#include <atomic>
#include <utility>

#include "probe/hooks/termination.hpp"
#include "probe/sampling/sampler.hpp"
#include "probe/system/dynamic_section.hpp"
#include "probe/system/libc.hpp"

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

sigset_t without_ours(sigset_t set) {
  if (sampler::is_set_up()) sigdelset(&set, sampler::own_signal);
  return set;
}

/// Our signal is blocked exactly while a handler uses the program's alternate stack.
template <class Function>
int change_mask(Function change, int how, const sigset_t* set, sigset_t* old) {
  if (set == nullptr || !sampler::is_set_up()) return change(how, set, old);
  const bool must_block = own_log != nullptr && own_log->signal_stacks.is_on_programs_stack();
  sigset_t amended = without_ours(*set);
  if (must_block != (how == SIG_UNBLOCK)) sigaddset(&amended, sampler::own_signal);
  return change(how, &amended, old);
}

/// Until the program has an alternate stack, the flag for one would only bring its handlers onto ours.
constinit std::atomic<bool> has_alternate_stack = false;

/// Go takes over the stack that the kernel has, unseen by our hook, and must be handled there.
bool is_of_go(const struct sigaction& action) {
  const link_map* module = module_at(reinterpret_cast<const void*>(action.sa_handler));
  return module != nullptr && DynamicSection{*module}.defines("crosscall2");
}

/// What we have changed in the action of each signal that asks for the alternate stack.
enum class Change : std::uint8_t { none, blocks_ours, lacks_flag };
constinit std::array<std::atomic<Change>, NSIG> changes{};

void note_alternate_stack();

int change_action(int signal, const struct sigaction* action, struct sigaction* old) {
  if (signal <= 0 || signal >= NSIG) return libc().sigaction(signal, action, old);
  Change change = Change::none;
  struct sigaction amended{};
  if (action != nullptr) {
    amended = *action;
    amended.sa_handler = termination::for_kernel(signal, action->sa_handler);
  }
  if ((amended.sa_flags & SA_ONSTACK) != 0) {
    if (is_of_go(amended)) note_alternate_stack();
    if (sampler::is_set_up() && !has_alternate_stack) {
      amended.sa_flags &= ~SA_ONSTACK;
      change = Change::lacks_flag;
    } else if (sigismember(&amended.sa_mask, sampler::own_signal) == 0) {
      sigaddset(&amended.sa_mask, sampler::own_signal);
      change = Change::blocks_ours;
    }
  }
  if (libc().sigaction(signal, action != nullptr ? &amended : nullptr, old) != 0) return -1;
  if (old != nullptr) old->sa_handler = termination::for_program(old->sa_handler);
  std::atomic<Change>& last = changes[static_cast<std::size_t>(signal)];
  if (old != nullptr && last == Change::blocks_ours) sigdelset(&old->sa_mask, sampler::own_signal);
  if (old != nullptr && last == Change::lacks_flag) old->sa_flags |= SA_ONSTACK;
  if (action != nullptr) last = change;
  return 0;
}

void note_alternate_stack() {
  if (has_alternate_stack.exchange(true)) return;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (changes[static_cast<std::size_t>(signal)] == Change::lacks_flag &&
        change_action(signal, nullptr, &action) == 0)
      change_action(signal, &action, nullptr);
  }
}

sighandler_t set_plain_handler(sighandler_t (*set)(int, sighandler_t), int signal, sighandler_t handler) {
  if (is_ours(signal)) return swap_handler(handler);
  const sighandler_t old = termination::for_program(set(signal, termination::for_kernel(signal, handler)));
  if (old != SIG_ERR) changes[static_cast<std::size_t>(signal)] = Change::none;
  return old;
}

}  // namespace

extern "C" {

int sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept {
  if (!is_ours(signal)) return change_action(signal, action, old);
  const struct sigaction before = sampler::program_action();
  if (action != nullptr) sampler::program_action() = *action;
  if (old != nullptr) *old = before;
  return 0;
}

sighandler_t signal(int signal, sighandler_t handler) noexcept {
  return set_plain_handler(libc().signal, signal, handler);
}

sighandler_t sysv_signal(int signal, sighandler_t handler) noexcept {
  return set_plain_handler(libc().sysv_signal, signal, handler);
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

int sigaltstack(const stack_t* wanted, stack_t* old) noexcept {
  if (wanted != nullptr && (wanted->ss_flags & SS_DISABLE) == 0) note_alternate_stack();
  if (own_log == nullptr) return libc().sigaltstack(wanted, old);
  const NoSignals quiet;  // for a moment, the kernel may have a stack that is too small
  return own_log->signal_stacks.change(wanted, old);
}

// Before Linux 5.10, a thread's timer can fire inside these calls.

int sigwait(const sigset_t* set, int* signal) {
  const sigset_t others = without_ours(*set);
  return libc().sigwait(&others, signal);
}

int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  return sigtimedwait(set, info, nullptr);
}

int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* limit) {
  const sigset_t others = without_ours(*set);
  return libc().sigtimedwait(&others, info, limit);
}

int signalfd(int file, const sigset_t* set, int flags) noexcept {
  const sigset_t others = without_ours(*set);
  return libc().signalfd(file, &others, flags);
}

}  // extern "C"
}  // namespace hetscope::probe
