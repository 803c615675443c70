// Flaw: each step's kernel waits for the upload of a table that never changes.
// Fix: keep the table on the device.

#include "support.hpp"

namespace {

constexpr std::size_t entries = std::size_t{1} << 24U;
constexpr std::size_t particles = entries / 1024;

constexpr const char* source = R"(
kernel void look_up(global const float* table, global float* energy, int step) {
  int i = get_global_id(0);
  float x = table[i + step];
  for (int term = 0; term < 100; ++term) x = x * 0.5f + sqrt(x);
  energy[i] = x;
})";

}  // namespace

int main(int argc, char** argv) {
  const bool is_fixed = example::is_fixed(argc, argv);
  const example::OpenCl cl{source};
  std::vector<float> values(entries, 1);
  cl_mem table = cl.buffer(entries * sizeof(float), values.data());
  cl_mem energy = cl.buffer(particles * sizeof(float));
  cl_kernel look_up = cl.kernel("look_up");

  example::Stopwatch loop{"loop"};
  loop.start();
  for (int step = 0; step < 100; ++step) {
    if (!is_fixed) cl.write(table, values);
    example::OpenCl::set_arguments(look_up, table, energy, step);
    example::launch(cl.queue, look_up, particles);
    example::check(clFinish(cl.queue));
  }
  loop.stop();
}
