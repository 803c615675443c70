// Each step allocates its buffer anew and frees it again, and the device starves meanwhile.

#include "support.hpp"

namespace {

constexpr std::size_t cells = std::size_t{1} << 24U;

constexpr const char* source = "kernel void scale(global float* x) { x[get_global_id(0)] *= 2; }";

}  // namespace

int main() {
  const example::OpenCl cl{source};
  std::vector<float> initial(cells, 1);
  cl_kernel scale = cl.kernel("scale");

  example::Stopwatch allocating{"allocating_and_freeing"};
  for (int step = 0; step < 20; ++step) {
    allocating.start();
    cl_mem buffer = cl.buffer(cells * sizeof(float), initial.data());
    allocating.stop();

    example::OpenCl::set_arguments(scale, buffer);
    example::launch(cl.queue, scale, cells);
    example::check(clFinish(cl.queue));

    allocating.start();
    example::check(clReleaseMemObject(buffer));
    allocating.stop();
  }
}
