// Flaw: the host waits for a short kernel. A profile points at the longest one instead, but that runs while
// the host has work of its own, so tuning it gains nothing.
// Fix: tune the short kernel. Its loop has a closed form.

#include <thread>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;

const std::string source = example::iterate_source + R"(
kernel void long_and_hidden(global float* x, int rounds) { *x = iterate(*x, rounds); }
kernel void short_and_exposed(global float* x, int rounds) { *x = iterate(*x, rounds); }
kernel void short_and_tuned(global float* x, int rounds) { *x = 500 + (*x - 500) * pown(0.999f, rounds); }
)";

void write_results() {
  std::this_thread::sleep_for(14ms);
}

void read_next_input() {
  std::this_thread::sleep_for(14ms);
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_fixed = example::is_fixed(argc, argv);
  const example::OpenCl cl{source.c_str()};
  const int millisecond = example::rounds_per_millisecond(cl);
  float x = 0;
  cl_mem value = cl.buffer(sizeof x, &x);
  cl_kernel hidden = cl.kernel("long_and_hidden", value, 20 * millisecond);
  cl_kernel exposed = cl.kernel(is_fixed ? "short_and_tuned" : "short_and_exposed", value, 17 * millisecond);

  example::Stopwatch waiting{"waiting"};
  example::Stopwatch loop{"loop"};
  loop.start();
  for (int step = 0; step < 15; ++step) {
    example::launch(cl.queue, hidden, 1);
    write_results();
    read_next_input();
    example::launch(cl.queue, exposed, 1);

    waiting.start();
    example::check(clFinish(cl.queue));
    waiting.stop();
  }
  loop.stop();
}
