// Dynamically linked, but with a runtime of its own, as Go's programs may be. It takes all signals back.

#include <signal.h>
#include <sys/syscall.h>

static void call(long number, long first, const void* second) {
  register long size_of_mask __asm__("r10") = 8;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(0), "r"(size_of_mask)
                   : "rcx", "r11", "memory");
}

void _start(
    void) {  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
  static const long default_action[4] = {0};
  for (long signal = 1; signal < 32; ++signal) call(SYS_rt_sigaction, signal, default_action);
  for (long i = 0; i < 200000000; ++i) __asm__ volatile("");
  call(SYS_exit_group, 4, 0);
}
