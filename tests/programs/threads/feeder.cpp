// A device idles while the thread that feeds it waits for host work in another thread.

#include <omp.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "../scenario.h"
#include "support.hpp"

namespace {

constexpr int steps = 10;

OPAQUE void read_batch() {
  std::this_thread::sleep_for(std::chrono::milliseconds{40});
  NO_TAIL_CALL();
}

class Device {
 public:
  Device() { step(); }
  void step() const {
    example::launch(cl_.queue, kernel_, 1);
    example::check(clFinish(cl_.queue));
  }

 private:
  example::OpenCl cl_{"kernel void train(global int* x) { ++*x; }"};
  cl_kernel kernel_ = cl_.kernel("train", cl_.buffer(4));
};

void with_loader() {
  const Device device;
  std::mutex mutex;
  std::condition_variable loaded;
  int batches = 0;
  const std::jthread loader{[&] {
    for (int step = 0; step < steps; ++step) {
      read_batch();
      const std::scoped_lock hold{mutex};
      ++batches;
      loaded.notify_one();
    }
  }};
  for (int step = 0; step < steps; ++step) {
    std::unique_lock hold{mutex};
    loaded.wait(hold, [&] { return batches > step; });
    hold.unlock();
    device.step();
  }
}

void with_team() {
  const Device device;
  for (int step = 0; step < steps; ++step) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) read_batch();
    device.step();
  }
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(with_loader);
  SCENARIO(with_team);
}
