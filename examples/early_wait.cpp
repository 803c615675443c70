// Flaw: the host waits for the device before it does work that needs no result, so the two take turns.
// Fix: wait after that work.

#include <thread>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;

const std::string source = example::iterate_source + R"(
kernel void advect(global float* x, int rounds) { *x = iterate(*x, rounds); }
kernel void diffuse(global float* x, int rounds) { *x = iterate(*x, rounds); }
)";

void write_log() {
  std::this_thread::sleep_for(8ms);
}

void read_next_input() {
  std::this_thread::sleep_for(8ms);
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_fixed = example::is_fixed(argc, argv);
  const example::OpenCl cl{source.c_str()};
  const int millisecond = example::rounds_per_millisecond(cl);
  float x = 0;
  cl_mem value = cl.buffer(sizeof x, &x);
  cl_kernel advect = cl.kernel("advect", value, 7 * millisecond);
  cl_kernel diffuse = cl.kernel("diffuse", value, 7 * millisecond);

  example::Stopwatch loop{"loop"};
  loop.start();
  for (int step = 0; step < 30; ++step) {
    example::launch(cl.queue, advect, 1);
    example::launch(cl.queue, diffuse, 1);
    if (!is_fixed) example::check(clFinish(cl.queue));
    write_log();
    read_next_input();
    if (is_fixed) example::check(clFinish(cl.queue));
  }
  loop.stop();
}
