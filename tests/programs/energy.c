// Plays the kernel's part too: as it works, it advances the counters in $HETSCOPE_POWERCAP by 10 W for each
// package, and 40 W more for each working thread.

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "scenario.h"

static const long long range = 5000000;
static atomic_int working;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double counted_until;
static double joules;

static void advance(void) {
  pthread_mutex_lock(&lock);
  const double now = seconds_of(CLOCK_MONOTONIC);
  joules += (now - counted_until) * (10 + 40 * working);
  counted_until = now;
  for (int package = 0; package < 2; ++package) {
    char path[4096];
    snprintf(path, sizeof path, "%s/intel-rapl:%d/energy_uj", getenv("HETSCOPE_POWERCAP"), package);
    const int file = open(path, O_WRONLY);
    REQUIRE(dprintf(file, "%07lld\n", (long long)(joules * 1e6) % range) > 0);
    close(file);
  }
  pthread_mutex_unlock(&lock);
}

__attribute__((always_inline)) static inline void work(double seconds) {
  advance();
  ++working;
  for (const double end = seconds_of(CLOCK_MONOTONIC) + seconds; seconds_of(CLOCK_MONOTONIC) < end;
       advance()) {
    for (int i = 0; i < 1000000; ++i) __asm__ volatile("");
  }
  --working;
}

OPAQUE static void alone(void) {
  work(0.6);
}

OPAQUE static void* together(void* unused) {
  work(0.4);
  return unused;
}

OPAQUE static void rest(void) {
  for (int i = 0; i < 100; ++i) {
    usleep(5000);
    advance();
  }
}

int main(void) {
  counted_until = seconds_of(CLOCK_MONOTONIC);
  alone();
  rest();
  pthread_t other = 0;
  pthread_create(&other, NULL, together, NULL);
  together(NULL);
  pthread_join(other, NULL);
  printf("microjoules %lld\n", 2 * (long long)(joules * 1e6));
}
