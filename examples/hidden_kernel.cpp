// The longest kernel runs while the host has work of its own, so tuning it gains nothing.
// The host waits only for the short one.

#include <thread>

#include "support.hpp"

namespace {

constexpr const char* source = R"(
float iterate(float x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = x * 0.999f + 0.5f;
  return x;
}
kernel void long_and_hidden(global float* x, int rounds) { *x = iterate(*x, 3 * rounds); }
kernel void short_and_exposed(global float* x, int rounds) { *x = iterate(*x, rounds); }
)";

using Clock = example::Stopwatch::Clock;

void write_results(Clock::duration time) {
  std::this_thread::sleep_for(time);
}

}  // namespace

int main() {
  const example::OpenCl cl{source};
  float x = 0;
  cl_mem value = cl.buffer(sizeof x, &x);
  constexpr int rounds = 8'000'000;
  cl_kernel hidden = cl.kernel("long_and_hidden", value, rounds);
  cl_kernel exposed = cl.kernel("short_and_exposed", value, rounds);

  example::Stopwatch waiting{"waiting"};
  Clock::duration last_wait = std::chrono::milliseconds{40};
  for (int step = 0; step < 15; ++step) {
    example::launch(cl.queue, hidden, 1);
    write_results(std::min<Clock::duration>(5 * last_wait, std::chrono::milliseconds{500}));
    example::launch(cl.queue, exposed, 1);

    const Clock::time_point begin = Clock::now();
    waiting.start();
    example::check(clFinish(cl.queue));
    waiting.stop();
    last_wait = Clock::now() - begin;
  }
}
