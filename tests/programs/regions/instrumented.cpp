// Built with -finstrument-functions.

#include <hetscope/annotate.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <initializer_list>

#include "../scenario.h"

#define UNSEEN __attribute__((no_instrument_function))

namespace {

volatile int sink = 0;
double in_brief = 0;
std::jmp_buf place;

UNSEEN double seconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) * 1e-9);
}

UNSEEN __attribute__((always_inline)) inline double spin(double length) {
  const double begin = seconds();
  double now = begin;
  while (now < begin + length) now = seconds();
  return now - begin;
}

OPAQUE void brief() {
  in_brief += spin(50e-6);
}

__attribute__((always_inline)) inline void inlined() {
  spin(20e-6);
}

OPAQUE void tiny() {
  sink = sink + 1;
}

OPAQUE void solve() {
  for (int i = 0; i < 3; ++i) brief();
  inlined();
  spin(400e-6);
}

OPAQUE void counts() {
  for (int step = 0; step < 20; ++step) solve();
  std::printf("brief %f\n", in_brief);
  brief();
  for (int i = 0; i < 1'000'000; ++i) tiny();
}

OPAQUE void in_ranges() {
  for (const char* name : {"one", "other", "other"}) {
    const hetscope::Range range{name};
    solve();
    spin(1e-3);
  }
}

OPAQUE int descend(int depth) {
  return depth == 0 ? 0 : descend(depth - 1) + sink;
}

OPAQUE void recursion() {
  descend(2000);
  brief();
}

OPAQUE void jump() {
  std::longjmp(place, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
}

OPAQUE void fall() {
  brief();
  jump();
}

OPAQUE void jumps() {
  static int round = 0;
  while (++round <= 1000) {
    if (setjmp(place) == 0) fall();  // NOLINT(modernize-avoid-setjmp-longjmp)
    brief();
  }
}

OPAQUE void region() {
#pragma omp parallel num_threads(2)
  brief();
}

OPAQUE void early() {
  region();
}

OPAQUE void late() {
  for (int i = 0; i < 3; ++i) region();
}

OPAQUE void teams() {
  early();
  late();
}

OPAQUE void forks() {
  brief();
  if (fork() == 0) {
    brief();
    _exit(0);
  }
  wait(nullptr);
}

OPAQUE void killed() {
  solve();
  spin(1.5);
  raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(counts);
  SCENARIO(in_ranges);
  SCENARIO(recursion);
  SCENARIO(jumps);
  SCENARIO(teams);
  SCENARIO(forks);
  SCENARIO(killed);
}
