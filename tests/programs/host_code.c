// Host code whose costs are known by construction.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hetscope/annotate.h"
#include "scenario.h"

static volatile double result;

// As `burn`, but the loop is the caller's own.
#define SPIN(seconds)                                                      \
  for (const double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
       seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;)                         \
    for (int i = 0; i < 1000000; ++i) __asm__ volatile("")

OPAQUE static void heavy(void) {
  SPIN(0.04);
}
OPAQUE static void light(void) {
  SPIN(0.02);
}
OPAQUE static void lighter(void) {
  SPIN(0.02);
}
OPAQUE static void lightest(void) {
  SPIN(0.02);
}
OPAQUE static void first_layer(void) {
  heavy();
  light();
  NO_TAIL_CALL();
}
OPAQUE static void second_layer(void) {
  lighter();
  lightest();
  NO_TAIL_CALL();
}

static void layers(void) {
  for (int step = 0; step < 8; ++step) {
    first_layer();
    second_layer();
  }
  printf("cpu %f\n", seconds_of(CLOCK_THREAD_CPUTIME_ID));
}

enum { block_size = 48 << 20, page_size = 4096 };

OPAQUE static void touch(char* block) {
  madvise(block - (size_t)block % page_size, block_size, MADV_NOHUGEPAGE);
  for (long at = 0; at < block_size; at += page_size) block[at] = 1;
}
OPAQUE static void use_scratch(void) {
  char* block = malloc(block_size);
  touch(block);
  free(block);
  NO_TAIL_CALL();
}

static void print_system_time(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  printf("system %f\n", (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec * 1e-6);
}

static void churn(void) {
  while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < 0.8) use_scratch();
  print_system_time();
}

static void grow(void) {
  static char* blocks[12];
  for (int i = 0; i < 12; ++i) touch(blocks[i] = malloc(block_size));
}

OPAQUE static void read_zeros(void) {
  static char buffer[1 << 16];
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + 0.3;
       seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int i = 0; i < 1000; ++i) REQUIRE(read(zeros, buffer, sizeof buffer) > 0);
  }
}
OPAQUE static void doze(void) {
  usleep(300000);
  NO_TAIL_CALL();
}
OPAQUE static void compute(void) {
  burn(0.3);
}

static void uses(void) {
  read_zeros();
  doze();
  compute();
}

enum { length = 2048 };
static double values[length], others[length];
static int indices[length];

__attribute__((always_inline)) static inline double damp(double x, double by) {
  return x * 0.999 + by;
}

OPAQUE static void two_loops(void) {
  double x = 1;
  for (int i = 0; i < 4 * length; ++i) {  // recurrence begins
    x = damp(x, 1e-3);
    x *= 1.0001;
  }  // recurrence ends
  result = x;
#pragma omp simd
  for (int i = 0; i < length; ++i) values[i] = values[i] * 0.5 + others[i];
  for (int pass = 0; pass < 16; ++pass) {
    NO_TAIL_CALL();
#pragma omp simd
    for (int i = 0; i < length; ++i) others[i] = others[i] * 0.5 + 1;  // vector
  }
}
OPAQUE static void search(double wanted) {
  for (int i = 0; i < length; ++i) {
    if (values[i] > wanted) return (void)(result = i);
  }
}
OPAQUE static void gather(void) {
  double sum = 0;
  for (int i = 0; i < length; ++i) sum += values[indices[i]] * others[i];
  result = sum;
}

static void repeat(void (*work)(void)) {
  while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < 0.6) {
    for (int i = 0; i < 500; ++i) work();
  }
}
static void search_in_vain(void) {
  search(1);
}
static void loops(void) {
  repeat(two_loops);
}
static void searches(void) {
  repeat(search_in_vain);
}
static void gathers(void) {
  repeat(gather);
}

static void marks(void) {
  for (int i = 0; i < 1500000; ++i) hetscope_declare_work(1, 1);
}

void library_entry(void);
static void library(void) {
  library_entry();
  NO_TAIL_CALL();
}

int main(int argc, char** argv) {
  for (int i = 0; i < length; ++i) indices[i] = (i * argc * 7) % length;
  SCENARIO(layers);
  SCENARIO(churn);
  SCENARIO(grow);
  SCENARIO(uses);
  SCENARIO(loops);
  SCENARIO(searches);
  SCENARIO(gathers);
  SCENARIO(marks);
  SCENARIO(library);
}
