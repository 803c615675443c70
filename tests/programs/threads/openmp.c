// OpenMP's constructs: with a known delay for which the main thread waits, and with results to compare.

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "delay.h"

DELAY(before_region_end)
DELAY(before_barrier)
DELAY(in_loop)
DELAY(in_single)
DELAY(in_critical)
DELAY(holding_lock)
DELAY(in_ordered)
DELAY(in_awaited_task)
DELAY(in_task_at_barrier)
DELAY(in_inner_team)
DELAY(in_serial_part)

static atomic_int arrivals;

/// Two threads meet, unseen by the runtime.
static void meet(void) {
  const int round = atomic_fetch_add(&arrivals, 1) / 2;
  while (arrivals < 2 * round + 2) sched_yield();
}

static int is_worker(void) {
  return omp_get_thread_num() == 1;
}

OPAQUE static void imbalance(int count) {
#pragma omp parallel num_threads(2)  // the region
  {
    if (is_worker()) before_barrier();
#pragma omp barrier
#pragma omp for schedule(dynamic)
    for (int i = 0; i < count; ++i) {
      meet();
      if (is_worker()) in_loop();
    }
    int copied = 0;
    if (!is_worker()) meet();
#pragma omp single copyprivate(copied)
    {
      meet();
      in_single();
      copied = 1;
    }
    REQUIRE(copied == 1);
    if (is_worker()) before_region_end();
    NO_TAIL_CALL();
  }
  NO_TAIL_CALL();
}

static void critical_sections(void) {
#pragma omp parallel num_threads(2)
  {
    if (!is_worker()) meet();
#pragma omp critical(named)
    if (is_worker()) {
      meet();
      in_critical();
    }
  }
}

static void locks(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
  {
    if (!is_worker()) meet();
    omp_set_lock(&lock);
    if (is_worker()) {
      meet();
      holding_lock();
    }
    omp_unset_lock(&lock);
  }
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
  for (int i = 0; i < 3; ++i) {
#pragma omp ordered
    if (i == 1) in_ordered();
  }
}

OPAQUE static void tasks(void) {
#pragma omp parallel num_threads(2)
  if (!is_worker()) {
#pragma omp task
    {
      meet();
      in_awaited_task();
    }
    meet();
#pragma omp taskwait
#pragma omp task
    {
      meet();
      in_task_at_barrier();
    }
    meet();
  }
  NO_TAIL_CALL();
}

OPAQUE static void nested(void) {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  if (is_worker()) {
#pragma omp parallel num_threads(2)
    if (is_worker()) in_inner_team();
    NO_TAIL_CALL();
  }
  NO_TAIL_CALL();
}

OPAQUE static void delays(void) {
  imbalance(2);
  in_serial_part();
  critical_sections();
  locks();
  tasks();
  nested();
  NO_TAIL_CALL();
}

static long fibonacci(int n) {
  if (n < 2) return n;
  long a = 0;
  long b = 0;
#pragma omp task shared(a) if (n > 5)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static void print_loops(void) {
  long sum = 0;
#pragma omp parallel for schedule(dynamic, 3)
  for (int i = 5; i < 1000; i += 7) {
#pragma omp atomic
    sum += i;
  }
#pragma omp parallel for schedule(runtime)
  for (int i = 900; i > 0; i -= 3) {
#pragma omp critical
    sum += i;
  }
#pragma omp parallel for schedule(guided) ordered
  for (int i = 0; i < 20; ++i) {
#pragma omp ordered
    sum = sum * 3 % 1000003 + i;
  }
#pragma omp parallel sections
  {
    printf("%ld\n", sum);
#pragma omp section
    sched_yield();
  }
}

static void print_tasks(void) {
  long sum = 0;
#pragma omp parallel reduction(task, + : sum)
#pragma omp single
  for (int i = 0; i < 100; ++i) {
#pragma omp task in_reduction(+ : sum)
    sum += i;
  }
#pragma omp parallel
#pragma omp single
  {
#pragma omp taskloop reduction(+ : sum) grainsize(7)
    for (int i = 3; i < 500; i += 2) sum += i;
#pragma omp task depend(inout : sum)
    sum *= 2;
#pragma omp task depend(inout : sum)
    sum += fibonacci(14);
  }
  printf("%ld\n", sum);
}

static void print_teams(void) {
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
  omp_set_max_active_levels(2);
  int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(1 + omp_get_thread_num())
  {
    omp_set_nest_lock(&lock);
    const int depth = omp_test_nest_lock(&lock);
    sum += depth + 10 * omp_get_num_threads() + 100 * omp_get_level();
    omp_unset_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
#pragma omp barrier
  }
#pragma omp parallel
  {
    if (is_worker()) {
#pragma omp cancel parallel
    }
#pragma omp barrier
  }
  printf("%d\n", sum);
}

void plugin_main(void) {
  print_loops();
  print_tasks();
  print_teams();
}

int main(int argc, char** argv) {
  SCENARIO(delays);
  SCENARIO(plugin_main);
}
