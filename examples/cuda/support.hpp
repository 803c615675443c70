#pragma once

// What the CUDA examples share. Their kernels only take time, so that each flaw keeps its proportions on any
// GPU.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "../stopwatch.hpp"

#define CHECK(call) example::check(call, __FILE__, __LINE__)

namespace example {

using namespace std::chrono_literals;

inline void check(cudaError_t status, const char* file, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(status));
  std::exit(1);
}

/// The first argument of every kernel.
constexpr long long lasting(std::chrono::nanoseconds time) {
  return time.count();
}

__device__ inline long long device_clock() {
  long long nanoseconds = 0;  // NOLINT(misc-const-correctness): the assembly sets it
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__device__ inline void take(long long nanoseconds) {
  for (const long long end = device_clock() + nanoseconds; device_clock() < end;) {
  }
}

/// Times kernels of the default stream by events. When it goes, it prints "kernels COUNT" and "in_kernels
/// SECONDS".
class KernelTimer {
 public:
  explicit KernelTimer(std::size_t kernels) : events_(2 * kernels) {
    for (cudaEvent_t& event : events_) CHECK(cudaEventCreate(&event));
  }
  KernelTimer(const KernelTimer&) = delete;
  KernelTimer& operator=(const KernelTimer&) = delete;

  ~KernelTimer() {
    CHECK(cudaDeviceSynchronize());
    double seconds = 0;
    for (std::size_t i = 0; i < used_; i += 2) {
      float milliseconds = 0;
      CHECK(cudaEventElapsedTime(&milliseconds, events_[i], events_[i + 1]));
      seconds += milliseconds / 1000;
    }
    std::printf("kernels %zu\nin_kernels %.6f\n", used_ / 2, seconds);
  }

  /// Before each kernel, and after it.
  void mark() { CHECK(cudaEventRecord(events_.at(used_++))); }

 private:
  std::vector<cudaEvent_t> events_;
  std::size_t used_ = 0;
};

/// An event's time would include the loading of its kernel.
template <class... Kernels>
void load(Kernels... kernels) {
  cudaFuncAttributes attributes{};
  (CHECK(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernels))), ...);
}

}  // namespace example
