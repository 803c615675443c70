// Flaw: the host waits for the device before it does work that needs no result, so the two take turns.
// Fix: wait after that work.

#include <thread>

#include "support.hpp"

using namespace example;

namespace {

__global__ void advect(long long time) {
  take(time);
}

__global__ void diffuse(long long time) {
  take(time);
}

void write_log() {
  std::this_thread::sleep_for(8ms);
}

void read_next_input() {
  std::this_thread::sleep_for(8ms);
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  constexpr std::size_t steps = 30;
  load(advect, diffuse);

  KernelTimer timer{2 * steps};
  Stopwatch loop{"loop"};
  loop.start();
  for (std::size_t step = 0; step < steps; ++step) {
    timer.mark();
    advect<<<4, 128>>>(lasting(7ms));
    timer.mark();
    timer.mark();
    diffuse<<<4, 128>>>(lasting(7ms));
    timer.mark();
    if (!fixed) CHECK(cudaDeviceSynchronize());
    write_log();
    read_next_input();
    if (fixed) CHECK(cudaDeviceSynchronize());
  }
  loop.stop();
}
