// Flaw: each step allocates its buffer of weights anew and frees it again, and the device starves meanwhile.
// Fix: allocate it once, before the loop.

#include "support.hpp"

namespace {

constexpr std::size_t cells = std::size_t{1} << 24U;

constexpr const char* source = R"(
kernel void scale(global float* x, global const float* weights) {
  x[get_global_id(0)] *= weights[get_global_id(0)];
})";

}  // namespace

int main(int argc, char** argv) {
  const bool is_fixed = example::is_fixed(argc, argv);
  const example::OpenCl cl{source};
  std::vector<float> ones(cells, 1);
  cl_mem field = cl.buffer(cells * sizeof(float), ones.data());
  cl_kernel scale = cl.kernel("scale");

  example::Stopwatch allocating{"allocating_and_freeing"};
  example::Stopwatch loop{"loop"};
  loop.start();
  cl_mem weights = is_fixed ? cl.buffer(cells * sizeof(float), ones.data()) : nullptr;
  for (int step = 0; step < 20; ++step) {
    allocating.start();
    if (!is_fixed) weights = cl.buffer(cells * sizeof(float), ones.data());
    allocating.stop();

    example::OpenCl::set_arguments(scale, field, weights);
    example::launch(cl.queue, scale, cells);
    example::check(clFinish(cl.queue));

    allocating.start();
    if (!is_fixed) example::check(clReleaseMemObject(weights));
    allocating.stop();
  }
  loop.stop();
}
