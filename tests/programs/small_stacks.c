// Runs on stacks that have no room for a sample. Each scenario prints what it knows of them.
// Usage: small_stacks SCENARIO SIZE USED

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "scenario.h"

static size_t size;
static size_t used;
static stack_t stack;

OPAQUE static void work(void) {
  volatile char locals[used + 1];
  for (long i = 0; i < 200000000; ++i) locals[0] = (char)i;
  for (size_t at = 0; at < used; at += 1024) locals[at] = 1;
  (void)locals[0];
}

/// Above a page that faults.
static void make_stack(void) {
  char* memory = mmap(NULL, size + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(memory != MAP_FAILED && mprotect(memory, 4096, PROT_NONE) == 0);
  stack = (stack_t){.ss_sp = memory + 4096, .ss_size = size};
}

static void print_view(void) {
  stack_t seen;
  REQUIRE(sigaltstack(NULL, &seen) == 0);
  printf("%zu bytes, flags %d, %s\n", seen.ss_size, seen.ss_flags,
         seen.ss_sp == stack.ss_sp ? "own" : "none");
}

static void handle_with(void (*handler)(int), int flags) {
  print_view();
  REQUIRE(sigaltstack(&stack, NULL) == 0);
  print_view();
  struct sigaction seen;
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | flags}, NULL);
  REQUIRE(sigaction(SIGUSR1, NULL, &seen) == 0 && sigismember(&seen.sa_mask, SIGSTKFLT) == 0);
}

static void coroutine(void) {
  static ucontext_t caller;
  static ucontext_t own;
  getcontext(&own);
  own.uc_stack = stack;
  own.uc_link = &caller;
  makecontext(&own, work, 0);
  REQUIRE(swapcontext(&caller, &own) == 0);
}

static void* run_coroutine(void* unused) {
  coroutine();
  return unused;
}

static void coroutine_in_thread(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, run_coroutine, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void unused_handler(void) {
  handle_with(SIG_IGN, 0);
  work();
  REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0 && munmap(stack.ss_sp, size) == 0);
  print_view();
  work();
}

static volatile sig_atomic_t was_on_own_stack;

static void work_in_handler(int signal) {
  static sigset_t none;
  sigprocmask(SIG_SETMASK, &none, NULL);
  was_on_own_stack = (uintptr_t)&signal - (uintptr_t)stack.ss_sp < size;
  work();  // NOLINT(bugprone-signal-handler)
}

static void handler(void) {
  handle_with(work_in_handler, 0);
  REQUIRE(raise(SIGUSR1) == 0);
  printf("on its own stack: %d\n", was_on_own_stack);
}

/// It asks for an alternate stack and has none, so it may use as much as the thread has. Later it gets one.
static void handler_without_stack(void) {
  struct sigaction seen;
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK}, NULL);
  REQUIRE(raise(SIGUSR1) == 0 && sigaction(SIGUSR1, NULL, &seen) == 0 && (seen.sa_flags & SA_ONSTACK) != 0);
  used = 0;
  REQUIRE(sigaltstack(&stack, NULL) == 0 && raise(SIGUSR1) == 0 && was_on_own_stack);
}

static jmp_buf outside;

static void jump_out(int signal) {
  longjmp(outside, signal);  // NOLINT(bugprone-signal-handler)
}

/// longjmp leaves the handler's mask in force.
static void jump(void) {
  handle_with(jump_out, SA_NODEFER);
  if (setjmp(outside) == 0) raise(SIGUSR1);
  work();
}

int main(int argc, char** argv) {
  REQUIRE(argc == 4);
  size = strtoul(argv[2], NULL, 10);
  used = strtoul(argv[3], NULL, 10);
  make_stack();
  SCENARIO(coroutine);
  SCENARIO(coroutine_in_thread);
  SCENARIO(unused_handler);
  SCENARIO(handler);
  SCENARIO(handler_without_stack);
  SCENARIO(jump);
}
