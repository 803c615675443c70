// Flaw: each step's kernel waits for the upload of a table that never changes.
// Fix: keep the table on the device.

#include "support.hpp"

using namespace example;

namespace {

__global__ void look_up(long long time) {
  take(time);
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  constexpr std::size_t steps = 50;
  load(look_up);
  constexpr std::size_t bytes = std::size_t{1} << 28U;
  void* values = nullptr;
  void* table = nullptr;
  CHECK(cudaMallocHost(&values, bytes));
  CHECK(cudaMalloc(&table, bytes));

  KernelTimer timer{steps};
  Stopwatch loop{"loop"};
  loop.start();
  for (std::size_t step = 0; step < steps; ++step) {
    if (!fixed || step == 0) CHECK(cudaMemcpyAsync(table, values, bytes, cudaMemcpyHostToDevice));
    timer.mark();
    look_up<<<4, 128>>>(lasting(2ms));
    timer.mark();
    CHECK(cudaDeviceSynchronize());
  }
  loop.stop();
}
