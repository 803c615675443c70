#pragma once

// A test program runs the scenario that its first argument names.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif
// Follows a function's last call, so that its frame stays.
#define NO_TAIL_CALL() __asm__ volatile("")
#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(99)))
#define SCENARIO(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) name()

static inline double seconds_of(clockid_t clock) {
  struct timespec time = {0, 0};
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/// Uses that much CPU time, in the caller's own code.
__attribute__((always_inline)) static inline void burn(double seconds) {
  const double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + seconds;
  while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int i = 0; i < 3000000; ++i) __asm__ volatile("");
  }
}

/// Runs the statement and prints "NAME SECONDS".
#define TIMED(name, statement)                                    \
  do {                                                            \
    const double begin = seconds_of(CLOCK_MONOTONIC);             \
    statement;                                                    \
    printf("%s %f\n", name, seconds_of(CLOCK_MONOTONIC) - begin); \
  } while (0)
