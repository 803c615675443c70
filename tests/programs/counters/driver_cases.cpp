// Launches on the counting driver. The first argument names a case; each prints two values that its kernel
// flips, one in device memory and one that the host shares, and how often it ran.

#include <array>
#include <bit>
#include <future>
#include <thread>

#include "../scenario.h"
#include "counting_driver.hpp"

namespace {

std::array<CUdeviceptr, 2> memory{};
int runs = 0;

void flip_both(void** arguments) {
  ++runs;
  for (const int index : {0, 1}) {
    int& value = **static_cast<int**>(arguments[index]);
    value = value == 42 ? 7 : 42;
  }
}

CUresult launch(const char* symbol, CUstream stream = nullptr, unsigned threads = 32,
                const int* awaited = nullptr) {
  CUfunc_st kernel{symbol, flip_both, awaited};
  std::array<void*, 2> arguments{memory.data(), &memory[1]};
  return cuLaunchKernel(&kernel, 4, 2, 1, threads, 1, 1, 0, stream, arguments.data(), nullptr);
}

void flip() {
  REQUIRE(launch("_ZN6solver4flipIfEEvPi", nullptr, 4096) == CUDA_ERROR_INVALID_VALUE);
  launch("_ZN6solver4flipIfEEvPi");
}

void printing() {
  cuModuleLoadData(nullptr, ".text.greet vprintf ");
  launch("greet");
}

void peers() {
  cuCtxEnablePeerAccess(nullptr, 0);
  launch("halo");
}

void collective() {
  launch("ncclDevKernel_AllReduce");
}

void on_device() {
  cuMemAlloc(&memory[1], sizeof(int));
  launch("flip");
}

void pinned() {
  cuMemHostAlloc(reinterpret_cast<void**>(&memory[1]), sizeof(int), 0);
  launch("flip");
}

void pageable() {
  static int value = 0;  // NOLINT(misc-const-correctness): the kernel writes to it
  memory[1] = std::bit_cast<CUdeviceptr>(&value);
  launch("flip");
}

void neighbour() {
  std::promise<void> end;
  const std::jthread other{[&] { end.get_future().wait(); }};
  for (int turn = 0; turn < 3; ++turn) launch("flip");
  end.set_value();
}

int flag = 0;

void waiting() {
  launch("ask", nullptr, 32, &flag);
  launch("beside");
  flag = 1;
  launch("after");
}

void held_stream() {
  cuStreamWaitValue32(nullptr, std::bit_cast<CUdeviceptr>(&flag), 1, 0);
  launch("beside");
  flag = 1;
}

void capture() {
  auto* stream = reinterpret_cast<CUstream>(&runs);
  cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  launch("captured", stream);
  launch("beside");
  cuStreamEndCapture(stream, nullptr);
  launch("after");
  launch("after");
}

}  // namespace

int main(int argc, char** argv) {
  cuInit(0);
  cuMemAlloc(memory.data(), sizeof(int));
  cuMemAllocManaged(&memory[1], sizeof(int), CU_MEM_ATTACH_GLOBAL);
  SCENARIO(flip);
  SCENARIO(printing);
  SCENARIO(peers);
  SCENARIO(collective);
  SCENARIO(on_device);
  SCENARIO(pinned);
  SCENARIO(pageable);
  SCENARIO(neighbour);
  SCENARIO(waiting);
  SCENARIO(held_stream);
  SCENARIO(capture);
  printf("%d %d in %d\n", *std::bit_cast<int*>(memory[0]), *std::bit_cast<int*>(memory[1]), runs);
}
