// Each scenario uses one part of CUDA. They run on the simulated GPU in the tests, and on a real one in
// gpu-check.

#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "../../../examples/cuda/support.hpp"
#include "../scenario.h"

using namespace example;

// What a program built with --default-stream per-thread calls.
extern "C" cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream);

#define KERNEL(name)                     \
  __global__ void name(long long time) { \
    take(time);                          \
  }

KERNEL(first)
KERNEL(second)
KERNEL(third)
KERNEL(bystander)
KERNEL(lazy)
KERNEL(crowded)
KERNEL(ncclDevKernel_AllReduce_Sum_f32_RING_LL)

__managed__ int variable[1 << 18];  // NOLINT(modernize-avoid-c-arrays): device code indexes it
__global__ void touch_variable(long long time) {
  for (unsigned i = threadIdx.x; i < 1 << 18; i += blockDim.x) ++variable[i];
  take(time);
}

namespace solver {
template <class Value>
__global__ void smooth(long long time, Value* /*field*/) {
  take(time);
}
}  // namespace solver

namespace {

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreate(&event));
  return event;
}

void* on_device(std::size_t bytes) {
  void* memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

/// A function of the driver that came with CUDA 12.5 or before. With an older one, the case ends with 77.
template <class Function>
Function* newer(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12'050, cudaEnableDefault, nullptr);
  if (function == nullptr) std::exit(77);
  return reinterpret_cast<Function*>(function);
}
#define NEWER(name, ...) REQUIRE(newer<decltype(name)>(#name)(__VA_ARGS__) == CUDA_SUCCESS)

OPAQUE void shapes() {
  solver::smooth<<<dim3(8, 4, 2), dim3(32, 2), 1024>>>(lasting(1ms), static_cast<float*>(nullptr));
  CHECK(cudaDeviceSynchronize());
}

OPAQUE void copies() {
  std::vector<char> pageable(8000);
  void* pinned = nullptr;
  void* managed = nullptr;
  CHECK(cudaMallocHost(&pinned, 8000));
  CHECK(cudaMallocManaged(&managed, 8000));
  void* one = on_device(8000);
  void* other = on_device(8000);
  CHECK(cudaMemcpy(one, pageable.data(), 1000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyAsync(pinned, one, 2000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(other, one, 3000, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpyAsync(pageable.data(), one, 4000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemsetAsync(one, 0, 5000));
  CHECK(cudaMemcpyAsync(managed, one, 6000, cudaMemcpyDeviceToDevice));
  REQUIRE(cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(one), 0, 7000, nullptr) == CUDA_SUCCESS);
  REQUIRE(cuStreamSynchronize(nullptr) == CUDA_SUCCESS);
  CHECK(cudaFree(one));
}

OPAQUE void events() {
  cudaStream_t producer = new_stream();
  cudaStream_t consumer = new_stream();
  cudaEvent_t event = new_event();
  bystander<<<1, 32, 0, new_stream()>>>(lasting(90ms));
  first<<<1, 32, 0, producer>>>(lasting(60ms));
  CHECK(cudaEventRecord(event, producer));
  CHECK(cudaStreamWaitEvent(consumer, event));
  second<<<1, 32, 0, consumer>>>(lasting(40ms));
  CHECK(cudaEventRecord(event, consumer));
  CHECK(cudaEventSynchronize(event));
}

OPAQUE void legacy_stream() {
  bystander<<<1, 32, 0, new_stream()>>>(lasting(90ms));
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  first<<<1, 32, 0, blocking>>>(lasting(40ms));
  second<<<1, 32>>>(lasting(40ms));
  third<<<1, 32, 0, cudaStreamPerThread>>>(lasting(40ms));
  CHECK(cudaStreamSynchronize(cudaStreamPerThread));
}

OPAQUE void per_thread_streams() {
  std::thread{[] { bystander<<<1, 32, 0, cudaStreamPerThread>>>(lasting(90ms)); }}.join();
  first<<<1, 32, 0, cudaStreamPerThread>>>(lasting(100ms));
  CHECK(cudaStreamSynchronize_ptsz(nullptr));
}

OPAQUE void polling() {
  cudaStream_t stream = new_stream();
  first<<<1, 32, 0, stream>>>(lasting(50ms));
  int unfinished = 0;
  for (; cudaStreamQuery(stream) == cudaErrorNotReady; ++unfinished) std::this_thread::sleep_for(2ms);
  std::printf("unfinished %d\n", unfinished);
}

OPAQUE void back_off() {
  usleep(3000);
  NO_TAIL_CALL();
}

OPAQUE void polling_in_turn() {
  cudaStream_t one = new_stream();
  cudaStream_t other = new_stream();
  for (int step = 0; step < 20; ++step) {
    first<<<1, 32, 0, one>>>(lasting(16ms));
    second<<<1, 32, 0, other>>>(lasting(7ms));
    while (true) {
      const bool is_done = cudaStreamQuery(one) == cudaSuccess;
      if (cudaStreamQuery(other) == cudaSuccess && is_done) break;
      back_off();
    }
  }
}

OPAQUE void work_a_little() {
  for (const auto end = std::chrono::steady_clock::now() + 1ms; std::chrono::steady_clock::now() < end;) {
  }
}

/// The work takes as long with a faster kernel.
OPAQUE void querying_in_passing() {
  cudaStream_t stream = new_stream();
  for (int step = 0; step < 20; ++step) {
    first<<<1, 32, 0, stream>>>(lasting(10ms));
    bool is_done = false;
    for (int piece = 0; piece < 20; ++piece) {
      work_a_little();
      is_done = is_done || cudaStreamQuery(stream) == cudaSuccess;
    }
  }
}

/// A faster first kernel would be handled first instead of last.
OPAQUE void handling_in_turn() {
  const std::vector streams{new_stream(), new_stream(), new_stream()};
  for (int step = 0; step < 10; ++step) {
    first<<<1, 32, 0, streams[0]>>>(lasting(40ms));
    second<<<1, 32, 0, streams[1]>>>(lasting(12ms));
    third<<<1, 32, 0, streams[2]>>>(lasting(24ms));
    std::vector<cudaStream_t> pending = streams;
    while (!pending.empty()) {
      const auto done = std::find_if(pending.begin(), pending.end(),
                                     [](cudaStream_t own) { return cudaStreamQuery(own) == cudaSuccess; });
      if (done == pending.end()) {
        usleep(500);
        continue;
      }
      pending.erase(done);
      for (int piece = 0; piece < 8; ++piece) work_a_little();
    }
  }
}

/// The join begins in the last quarter of the polling thread's life, as it would for one that is told to
/// stop.
OPAQUE void polling_thread() {
  cudaStream_t stream = new_stream();
  for (int step = 0; step < 10; ++step) {
    first<<<1, 32, 0, stream>>>(lasting(100ms));
    std::thread poller{[&] {
      while (cudaStreamQuery(stream) != cudaSuccess) back_off();
    }};
    for (int piece = 0; piece < 80; ++piece) work_a_little();
    poller.join();
  }
}

OPAQUE void graph() {
  cudaStream_t stream = new_stream();
  cudaStream_t branch = new_stream();
  cudaEvent_t event = new_event();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(branch, event));
  first<<<1, 32, 0, stream>>>(lasting(2ms));
  second<<<1, 32, 0, branch>>>(lasting(10ms));
  CHECK(cudaEventRecord(event, branch));
  CHECK(cudaStreamWaitEvent(stream, event));
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&runnable, captured));
  for (int step = 0; step < 10; ++step) {
    CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
}

/// The third kernel follows both others, of which the second ends 2 ms sooner.
OPAQUE void graph_edges() {
  cudaStream_t stream = new_stream();
  cudaStream_t branch = new_stream();
  cudaEvent_t event = new_event();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(branch, event));
  first<<<1, 32, 0, stream>>>(lasting(40ms));
  second<<<1, 32, 0, branch>>>(lasting(38ms));
  CHECK(cudaEventRecord(event, branch));
  CHECK(cudaStreamWaitEvent(stream, event));
  third<<<1, 32, 0, stream>>>(lasting(60ms));
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&runnable, captured));
  CHECK(cudaGraphLaunch(runnable, stream));
  CHECK(cudaStreamSynchronize(stream));
}

/// The stream of a green context may get the handle of one that was destroyed.
OPAQUE void green_stream() {
  CUdevResource units{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  NEWER(cuDeviceGetDevResource, 0, &units, CU_DEV_RESOURCE_TYPE_SM);
  NEWER(cuDevResourceGenerateDesc, &description, &units, 1);
  NEWER(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  cudaStream_t stream = new_stream();
  bystander<<<1, 32, 0, stream>>>(lasting(1ms));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaStreamDestroy(stream));
  NEWER(cuGreenCtxStreamCreate, &stream, context, CU_STREAM_NON_BLOCKING, 0);
  first<<<1, 32, 0, stream>>>(lasting(60ms));
  CHECK(cudaStreamSynchronize(stream));
}

OPAQUE void context_event() {
  CUcontext context = nullptr;
  cudaEvent_t event = new_event();
  cudaStream_t later = new_stream();
  REQUIRE(cuCtxGetCurrent(&context) == CUDA_SUCCESS);
  first<<<1, 32, 0, new_stream()>>>(lasting(60ms));
  NEWER(cuCtxRecordEvent, context, event);
  bystander<<<1, 32, 0, later>>>(lasting(50ms));
  CHECK(cudaEventSynchronize(event));
}

OPAQUE void lazy_loading() {
  lazy<<<1, 32>>>(lasting(1ms));
  CHECK(cudaDeviceSynchronize());
}

/// The simulated command buffer holds only one such launch.
OPAQUE void full_buffer() {
  for (int i = 0; i < 2; ++i) crowded<<<1, 32>>>(lasting(i == 0 ? 60ms : 1ms));
}

OPAQUE void managed_variable() {
  touch_variable<<<1, 32>>>(lasting(40ms));
  CHECK(cudaDeviceSynchronize());
}

OPAQUE void two_gpus() {
  const void* here = on_device(9000);
  cudaStream_t stream = new_stream();
  CHECK(cudaSetDevice(1));
  load(bystander);
  void* there = on_device(9000);
  bystander<<<1, 32>>>(lasting(50ms));
  CHECK(cudaSetDevice(0));
  first<<<1, 32, 0, stream>>>(lasting(60ms));
  CHECK(cudaMemcpyPeerAsync(there, 1, here, 0, 9000, stream));
  CHECK(cudaSetDevice(1));
  CHECK(cudaStreamSynchronize(stream));
}

OPAQUE void freeing() {
  void* memory = on_device(1 << 22U);
  first<<<1, 32>>>(lasting(60ms));
  CHECK(cudaFree(memory));
}

OPAQUE void ranges() {
  nvtxRangePushA("solve");
  first<<<1, 32>>>(lasting(10ms));
  nvtxRangePop();
  CHECK(cudaDeviceSynchronize());
}

OPAQUE void collective() {
  ncclDevKernel_AllReduce_Sum_f32_RING_LL<<<1, 32>>>(lasting(20ms));
  CHECK(cudaDeviceSynchronize());
}

/// Calls the profiler plug-in as NCCL does, for two communicators of two ranks each. One reduces once, and
/// the other three times.
OPAQUE void two_communicators() {
  struct Profiler {
    const char* name;
    void* start;
    int (*start_event)(void* context, void** handle, const void* description);
    int (*stop_event)(void* handle);
  };
  const std::string version = std::getenv("NCCL_INTERFACE");
  const auto* profiler = static_cast<const Profiler*>(
      dlsym(dlopen(std::getenv("NCCL_PROFILER_PLUGIN"), RTLD_NOW), ("ncclProfiler_" + version).c_str()));
  const int rank = std::stoi(std::getenv("PMI_RANK"));
  const std::uint64_t communicator = 0xC0FFEE + (rank % 2);
  void* context = nullptr;
  int events = 0;
  if (version == "v4") {
    reinterpret_cast<int (*)(void**, int*, const char*, std::uint64_t, int, int, int, void*)>(
        profiler->start)(&context, &events, "", communicator, 1, 2, rank / 2, nullptr);
  } else {
    reinterpret_cast<int (*)(void**, std::uint64_t, int*, const char*, int, int, int, void*)>(
        profiler->start)(&context, communicator, &events, "", 1, 2, rank / 2, nullptr);
  }
  const auto start = [&](std::uint64_t event) {
    void* handle = nullptr;
    if ((static_cast<std::uint64_t>(events) & event) != 0) profiler->start_event(context, &handle, &event);
    return handle;
  };
  const auto stop = [&](void* handle) { return handle != nullptr && profiler->stop_event(handle) == 0; };
  for (int left = rank % 2 == 0 ? 1 : 3; left > 0; --left) {
    void* launch = start(1 << 11);
    ncclDevKernel_AllReduce_Sum_f32_RING_LL<<<1, 32>>>(lasting(20ms));
    stop(launch);
    stop(start(1));
  }
  CHECK(cudaDeviceSynchronize());
}

OPAQUE void long_run() {
  CHECK(cudaDeviceSynchronize());
  std::this_thread::sleep_for(500ms);  // for NVML to start
  for (int step = 0; step < 4; ++step) {
    std::this_thread::sleep_for(150ms);
    first<<<1, 32>>>(lasting(200ms));
    second<<<1, 32>>>(lasting(100ms));
    CHECK(cudaDeviceSynchronize());
  }
  std::this_thread::sleep_for(150ms);
}

/// Prints what the same takes by two readings of NVML.
OPAQUE void metered_run() {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  CUuuid uuid{};
  REQUIRE(nvml != nullptr && cuDeviceGetUuid(&uuid, 0) == CUDA_SUCCESS);
  std::string name = "GPU";
  for (int i = 0; i < 16; ++i) {
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    if (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0)) name += '-';
    name += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  void* device = nullptr;
  REQUIRE(reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"))() == 0);
  REQUIRE(reinterpret_cast<int (*)(const char*, void**)>(dlsym(nvml, "nvmlDeviceGetHandleByUUID"))(
              name.c_str(), &device) == 0);
  const auto joules = [&] {
    unsigned long long total = 0;
    reinterpret_cast<int (*)(void*, unsigned long long*)>(dlsym(nvml, "nvmlDeviceGetTotalEnergyConsumption"))(
        device, &total);
    return static_cast<double>(total) / 1000;
  };
  const double before = joules();
  long_run();
  std::printf("joules %f\n", joules() - before);
}

OPAQUE void sudden_exit() {
  collective();
  first<<<1, 32>>>(lasting(2s));
  _exit(0);
}

OPAQUE void main_leaves() {
  collective();
  pthread_exit(nullptr);
}

OPAQUE void killed() {
  collective();
  std::this_thread::sleep_for(1500ms);
  raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  load(first, second, third, bystander);
  SCENARIO(shapes);
  SCENARIO(copies);
  SCENARIO(events);
  SCENARIO(legacy_stream);
  SCENARIO(per_thread_streams);
  SCENARIO(polling);
  SCENARIO(polling_in_turn);
  SCENARIO(querying_in_passing);
  SCENARIO(handling_in_turn);
  SCENARIO(polling_thread);
  SCENARIO(graph);
  SCENARIO(graph_edges);
  SCENARIO(green_stream);
  SCENARIO(context_event);
  SCENARIO(lazy_loading);
  SCENARIO(full_buffer);
  SCENARIO(managed_variable);
  SCENARIO(metered_run);
  SCENARIO(two_gpus);
  SCENARIO(freeing);
  SCENARIO(ranges);
  SCENARIO(collective);
  SCENARIO(two_communicators);
  SCENARIO(long_run);
  SCENARIO(sudden_exit);
  SCENARIO(main_leaves);
  SCENARIO(killed);
}
