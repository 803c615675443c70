// Compiled both as C and as C++.

#include <hetscope/annotate.h>
#include <unistd.h>

#include "../scenario.h"

/// Too short for a sample of its own.
__attribute__((always_inline)) static inline void spin(double seconds) {
  for (const double end = seconds_of(CLOCK_MONOTONIC) + seconds; seconds_of(CLOCK_MONOTONIC) < end;) {
  }
}

OPAQUE static void smooth(void) {
  spin(0.002);
  NO_TAIL_CALL();
}

OPAQUE static void start_timer(const char* name) {
  hetscope_range_begin(name);
}

OPAQUE static void stop_timer(void) {
  hetscope_range_end();
}

OPAQUE static void steps(void) {
  double in_halo = 0;
  usleep(100000);
  for (int step = 0; step < 100; ++step) {
    hetscope_step_begin();
    start_timer("solve");
    smooth();
    hetscope_declare_work(2e9, 8e6);
    hetscope_range_begin("halo");
    in_halo -= seconds_of(CLOCK_MONOTONIC);
    spin(0.0001);
    in_halo += seconds_of(CLOCK_MONOTONIC);
    hetscope_range_end();
    stop_timer();
    spin(0.0002);
  }
  hetscope_step_end();
  hetscope_declare_work(5, 6);
  printf("halo %f\n", in_halo);
}

OPAQUE static void unbalanced(void) {
  hetscope_range_end();
  for (int i = 0; i < 5000; ++i) hetscope_range_begin("forgotten");
  smooth();
  NO_TAIL_CALL();
}

OPAQUE static void team(void) {
  hetscope_range_begin("outer");
#pragma omp parallel num_threads(2)
  {
#ifdef __cplusplus
    const hetscope::Range range{"inner"};
    smooth();
#endif
  }
  hetscope_range_end();
}

int main(int argc, char** argv) {
  SCENARIO(steps);
  SCENARIO(unbalanced);
  SCENARIO(team);
  NO_TAIL_CALL();
}
