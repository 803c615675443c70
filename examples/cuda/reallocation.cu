// Flaw: each step allocates its buffers anew and frees them again, and the device starves meanwhile.
// Fix: allocate them once, before the loop.

#include "support.hpp"

using namespace example;

namespace {

__global__ void scale(long long time) {
  take(time);
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  constexpr std::size_t steps = 40;
  load(scale);
  std::vector<void*> buffers(32);

  KernelTimer timer{steps};
  Stopwatch loop{"loop"};
  loop.start();
  for (std::size_t step = 0; step < steps; ++step) {
    if (!fixed || step == 0) {
      for (void*& buffer : buffers) CHECK(cudaMalloc(&buffer, std::size_t{1} << 25U));
    }
    timer.mark();
    scale<<<4, 128>>>(lasting(1ms));
    timer.mark();
    CHECK(cudaDeviceSynchronize());
    if (!fixed) {
      for (void* buffer : buffers) CHECK(cudaFree(buffer));
    }
  }
  loop.stop();
}
