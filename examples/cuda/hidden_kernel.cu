// Flaw: the host waits for a short kernel. A profile points at the longest one instead, but that runs while
// the host has work of its own, so tuning it gains nothing.
// Fix: tune the short kernel.

#include <thread>

#include "support.hpp"

using namespace example;

namespace {

__global__ void long_and_hidden(long long time) {
  take(time);
}

__global__ void short_and_exposed(long long time) {
  take(time);
}

void write_results() {
  std::this_thread::sleep_for(14ms);
}

void read_next_input() {
  std::this_thread::sleep_for(14ms);
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  constexpr std::size_t steps = 15;
  load(long_and_hidden, short_and_exposed);

  KernelTimer timer{2 * steps};
  Stopwatch loop{"loop"};
  loop.start();
  for (std::size_t step = 0; step < steps; ++step) {
    timer.mark();
    long_and_hidden<<<4, 128>>>(lasting(20ms));
    timer.mark();
    write_results();
    read_next_input();
    timer.mark();
    short_and_exposed<<<4, 128>>>(lasting(fixed ? 0ms : 17ms));
    timer.mark();
    CHECK(cudaDeviceSynchronize());
  }
  loop.stop();
}
