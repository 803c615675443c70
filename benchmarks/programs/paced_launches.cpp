// For benchmarks/large-runs: launches 25,000 empty kernels a second, in steps of 20 ms that each end with a
// download and a sleep. With their calls, those are 50,000 events a second.
//
// Usage: paced_launches SECONDS

#include <hetscope/annotate.h>

#include <chrono>
#include <string>
#include <thread>

#include "support.hpp"

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  constexpr auto step = 20ms;
  constexpr int launches_per_step = 500;
  const std::chrono::seconds length{argc > 1 ? std::stol(argv[1]) : 1};
  const example::OpenCl cl{"kernel void empty() {}"};
  cl_command_queue queue = cl.new_queue(cl.devices.front(), 0);
  cl_kernel kernel = cl.kernel("empty");
  float result = 0;
  cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_READ_WRITE, sizeof result, nullptr, nullptr);
  const std::size_t items = 1;
  const auto start = std::chrono::steady_clock::now();
  for (auto due = start + step; due <= start + length; due += step) {
    hetscope_step_begin();
    for (int launch = 0; launch < launches_per_step; ++launch)
      example::check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr));
    example::check(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr));
    std::this_thread::sleep_until(due);
  }
}
