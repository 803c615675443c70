// Uses of OpenCL that replay could spoil. The first argument names one, which prints what it ends with.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

#include "support.hpp"

namespace {

using example::check;
using example::launch;
using example::OpenCl;

constexpr std::size_t items = 8;
using Values = std::array<int, items>;

constexpr const char* source = R"(
// The word printf in a comment is no call.
kernel void flip(global int* x) { x[get_global_id(0)] = x[get_global_id(0)] == 42 ? 7 : 42; }
kernel void add(global int* x) { ++x[get_global_id(0)]; }
kernel void cast_away(global const int* x) { ++((global int*)x)[get_global_id(0)]; }
kernel void gather(global int* sum, global const int* restrict a, constant int* b, global int* c) {
  sum[get_global_id(0)] += a[0] + b[0] + c[0];
}
kernel void follow(global ulong* address) { ++((global int*)*address)[get_global_id(0)]; }
kernel void follow_twice(global ulong* address) { ++((global int*)*(global ulong*)*address)[get_global_id(0)]; }
kernel void answer(global volatile int* flag) { while (atomic_add(flag, 0) == 0) {} flag[1] += 42; }
kernel void paint(write_only image2d_t to, read_only image2d_t from, sampler_t sampler, global int* turn) {
  const int2 place = (int2)(get_global_id(0) + turn[get_global_id(0)]++, 0);
  write_imagef(to, place, read_imagef(from, sampler, place) + 1);
}
kernel void calculate(global float4* x, global double* y, local float* piece, float factor) {
  const size_t i = get_global_id(0);
  piece[get_local_id(0)] = sqrt(factor);
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = mad(x[i], x[i], piece[0]);
  y[i] = y[i] * y[i];
}
kernel void overrun(global int* x) { x[1] = x[8]; })";

cl_mem counting_up(const OpenCl& cl) {
  Values values{};
  std::iota(values.begin(), values.end(), 0);
  return cl.buffer(sizeof values, values.data());
}

void print(std::span<const int> values) {
  for (const int& value : values) std::printf(&value == &values.back() ? "%d\n" : "%d ", value);
  std::fflush(stdout);
}

void print(const OpenCl& cl, cl_mem buffer) {
  Values values{};
  check(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof values, values.data(), 0, nullptr, nullptr));
  print(values);
}

void once(const OpenCl& cl, const char* name) {
  cl_mem x = counting_up(cl);
  launch(cl.queue, cl.kernel(name, x), items);
  print(cl, x);
}

void events(const OpenCl& cl) {
  static std::atomic<int> calls = 0;
  cl_command_queue queue =
      cl.new_queue(cl.devices[0], CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem x = cl.buffer(sizeof(Values));
  const int forty_two = 42;
  cl_event filled = nullptr;
  cl_event done = nullptr;
  check(clEnqueueFillBuffer(queue, x, &forty_two, sizeof(int), 0, sizeof(Values), 0, nullptr, &filled));
  check(clEnqueueNDRangeKernel(queue, cl.kernel("flip", x), 1, nullptr, &items, nullptr, 1, &filled, &done));
  check(clSetEventCallback(done, CL_COMPLETE, [](cl_event, cl_int, void*) { ++calls; }, nullptr));
  check(clWaitForEvents(1, &done));
  while (calls == 0) std::this_thread::yield();
  cl_command_type type = 0;
  cl_ulong end = 0;
  check(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
  check(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
  print(cl, x);
  print(std::array{calls.load(), static_cast<int>(type == CL_COMMAND_NDRANGE_KERNEL)});
}

/// A second pass would paint the second pixel.
void images(const OpenCl& cl) {
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, items, 2};
  std::array<float, 4 * items * 2> pixels{};
  const auto image = [&] {
    return clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr);
  };
  cl_mem to = image();
  int turn = 0;
  launch(cl.queue,
         cl.kernel("paint", to, image(),
                   clCreateSampler(cl.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, nullptr),
                   cl.buffer(sizeof turn, &turn)),
         1);
  check(clEnqueueReadImage(cl.queue, to, CL_TRUE, std::array<std::size_t, 3>{}.data(),
                           std::array<std::size_t, 3>{items, 2, 1}.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr));
  print(std::array{static_cast<int>(pixels[0]), static_cast<int>(pixels[4])});
}

int* shared(const OpenCl& cl, cl_svm_mem_flags flags, std::size_t count = items) {
  auto* memory = static_cast<int*>(clSVMAlloc(cl.context, CL_MEM_READ_WRITE | flags, count * sizeof(int), 0));
  const int zero = 0;
  check(clEnqueueSVMMemFill(cl.queue, memory, &zero, sizeof zero, count * sizeof(int), 0, nullptr, nullptr));
  check(clFinish(cl.queue));
  return memory;
}

void svm(const OpenCl& cl) {
  for (const cl_svm_mem_flags flags : {0, CL_MEM_SVM_FINE_GRAIN_BUFFER}) {
    int* memory = shared(cl, flags, 2 * items) + items;
    cl_kernel add = cl.kernel("add");
    check(clSetKernelArgSVMPointer(add, 0, memory));
    launch(cl.queue, clCloneKernel(add, nullptr), items);
    cl_kernel follow = cl.kernel("follow", cl.buffer(sizeof memory, static_cast<void*>(&memory)));
    check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof memory,
                              static_cast<void*>(&memory)));
    launch(cl.queue, follow, items);
    check(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_READ, memory, sizeof(Values), 0, nullptr, nullptr));
    print({memory, items});
    launch(cl.queue, add, 1);  // while it is mapped
    check(clFinish(cl.queue));
  }
}

void talking(const OpenCl& cl) {
  int* flag = shared(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  cl_kernel answer = cl.kernel("answer");
  check(clSetKernelArgSVMPointer(answer, 0, flag));
  cl_mem x = counting_up(cl);
  launch(cl.queue, answer, 1);
  launch(cl.queue, cl.kernel("add", x), items);
  std::atomic_ref{* flag} = 1;
  print(cl, x);
  print({flag, 2});
}

/// It tells OpenCL nothing of the pointers in its data, which lead to a pointer to the values.
void undeclared(const OpenCl& cl) {
  int* values = shared(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  int** link = reinterpret_cast<int**>(shared(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER));
  *link = values;
  launch(cl.queue, cl.kernel("follow_twice", cl.buffer(sizeof link, static_cast<void*>(&link))), items);
  check(clFinish(cl.queue));
  print({values, items});
}

/// Another thread counts in the allocation that the kernel works on.
void neighbour(const OpenCl& cl) {
  int* values = shared(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * items);
  std::atomic<bool> is_done = false;
  int counted = 0;
  std::thread other{[&] {
    for (; !is_done; ++counted) ++std::atomic_ref{values[items]};
  }};
  cl_kernel add = cl.kernel("add");
  check(clSetKernelArgSVMPointer(add, 0, values));
  for (int turn = 0; turn < 20; ++turn) launch(cl.queue, add, items);
  check(clFinish(cl.queue));
  is_done = true;
  other.join();
  print(std::array{values[0], counted - values[items]});
}

/// Nothing tells that the kernel waits for the host: its memory has no flag for atomics.
void waiting(const OpenCl& cl) {
  int* flag = shared(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  cl_kernel answer = cl.kernel("answer");
  check(clSetKernelArgSVMPointer(answer, 0, flag));
  cl_mem x = counting_up(cl);
  cl_event answered = nullptr;
  const std::size_t one = 1;
  check(clEnqueueNDRangeKernel(cl.queue, answer, 1, nullptr, &one, nullptr, 0, nullptr, &answered));
  launch(cl.queue, cl.kernel("add", x), items);
  std::atomic_ref{* flag} = 1;
  check(clWaitForEvents(1, &answered));
  print({flag, 2});
  print(cl, x);
}

void user_event(const OpenCl& cl) {
  cl_mem x = counting_up(cl);
  cl_kernel add = cl.kernel("add", x);
  cl_event go = clCreateUserEvent(cl.context, nullptr);
  check(clEnqueueNDRangeKernel(cl.queue, add, 1, nullptr, &items, nullptr, 1, &go, nullptr));
  check(clSetUserEventStatus(go, CL_COMPLETE));
  launch(cl.queue, add, items);
  print(cl, x);
}

void from_callback(const OpenCl& cl) {
  struct Next {
    cl_command_queue queue;
    cl_kernel kernel;
    std::atomic<bool> is_launched = false;
  };
  cl_mem x = counting_up(cl);
  Next next{cl.queue, cl.kernel("add", x)};
  cl_event first = nullptr;
  check(clEnqueueNDRangeKernel(cl.queue, next.kernel, 1, nullptr, &items, nullptr, 0, nullptr, &first));
  check(clSetEventCallback(
      first, CL_COMPLETE,
      [](cl_event, cl_int, void* data) {
        Next& own = *static_cast<Next*>(data);
        launch(own.queue, own.kernel, items);
        own.is_launched = true;
      },
      &next));
  while (!next.is_launched) std::this_thread::yield();
  print(cl, x);
}

cl_event fill(const OpenCl& cl, cl_mem buffer, std::size_t bytes) {
  const int zero = 0;
  cl_event event = nullptr;
  check(clEnqueueFillBuffer(cl.queue, buffer, &zero, sizeof zero, 0, bytes, 0, nullptr, &event));
  return event;
}

void locked_callback(const OpenCl& cl) {
  static std::mutex mutex;
  constexpr std::size_t slow = std::size_t{64} << 20U;
  cl_mem x = counting_up(cl);
  cl_event go = clCreateUserEvent(cl.context, nullptr);
  {
    const std::scoped_lock lock{mutex};
    check(clEnqueueBarrierWithWaitList(cl.queue, 1, &go, nullptr));
    fill(cl, cl.buffer(slow), slow);  // so that the callback is not called by this thread
    check(clSetEventCallback(
        fill(cl, x, sizeof(int)), CL_COMPLETE,
        [](cl_event, cl_int, void*) { const std::scoped_lock own{mutex}; }, nullptr));
    check(clSetUserEventStatus(go, CL_COMPLETE));
    launch(cl.queue, cl.kernel("add", x), items);
  }
  print(cl, x);
}

void native(const OpenCl& cl) {
  static std::atomic<bool> may_end = false;
  cl_mem x = counting_up(cl);
  check(clEnqueueNativeKernel(
      cl.queue, [](void* /*unused*/) { may_end.wait(false); }, nullptr, 0, 0, nullptr, nullptr, 0, nullptr,
      nullptr));
  launch(cl.queue, cl.kernel("add", x), items);
  may_end = true;
  may_end.notify_all();
  print(cl, x);
}

/// None of these may keep the launch from being counted.
void bystanders(const OpenCl& cl) {
  check(clReleaseEvent(clCreateUserEvent(cl.context, nullptr)));
  cl_event failed = clCreateUserEvent(cl.context, nullptr);
  check(clSetEventCallback(failed, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
  check(clSetUserEventStatus(failed, -1));
  std::vector<std::jthread> readers;
  for (int reader = 0; reader < 4; ++reader) {
    readers.emplace_back(
        [queue = cl.new_queue(cl.devices[0]), buffer = counting_up(cl)](const std::stop_token& stop) {
          for (int value = 0; !stop.stop_requested();)
            check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
        });
  }
  once(cl, "flip");
}

void with_options(const OpenCl& cl, const char* text, const char* options) {
  OpenCl other = cl;
  other.program = clCreateProgramWithSource(cl.context, 1, &text, nullptr, nullptr);
  check(clBuildProgram(other.program, 0, nullptr, options, nullptr, nullptr));
  once(other, "own");
}

void variables(const OpenCl& cl) {
  with_options(cl,
               "global int n = 1; kernel void own(global int* x) { if (get_global_id(0) == 0) *x = ++n; }",
               "-cl-std=CL2.0");
  with_options(
      cl,
      R"(typedef struct { int a; } One; struct Two { int b; }; constant int n[] = {1}; int f(void); // a; b;
                      kernel void own(global int* x) { x[get_global_id(0)] += n[0]; })",
      "-cl-std=CL2.0");
  with_options(cl, R"(kernel void own(global int* x) { if (++x[get_global_id(0)] == 1) LOG("hello\n"); })",
               "-DLOG=printf");
}

void printing(const OpenCl& /*unused*/) {
  const OpenCl cl{
      R"(kernel void greet(global int* x) { if (++x[get_global_id(0)] == 1) printf("hello\n"); })"};
  once(cl, "greet");
}

/// As PyOpenCL does from its second run on.
void from_binary(const OpenCl& cl) {
  std::size_t size = 0;
  check(clGetProgramInfo(cl.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
  std::vector<unsigned char> binary(size);
  const unsigned char* place = binary.data();
  check(clGetProgramInfo(cl.program, CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place), nullptr));
  OpenCl cached = cl;
  cached.program =
      clCreateProgramWithBinary(cl.context, 1, cl.devices.data(), &size, &place, nullptr, nullptr);
  check(clBuildProgram(cached.program, 0, nullptr, "", nullptr, nullptr));
  once(cached, "flip");
}

void mapped(const OpenCl& cl) {
  cl_mem x = counting_up(cl);
  void* last = clEnqueueMapBuffer(cl.queue, x, CL_TRUE, CL_MAP_WRITE, sizeof(Values) - sizeof(int),
                                  sizeof(int), 0, nullptr, nullptr, nullptr);
  launch(cl.queue, cl.kernel("add", x), items - 1);
  check(clEnqueueUnmapMemObject(cl.queue, x, last, 0, nullptr, nullptr));
  print(cl, x);
}

/// On a device of 1 GB, there is room to copy `sum` but nothing else.
void crowded(const OpenCl& cl) {
  constexpr std::size_t large = std::size_t{250} << 20U;
  const auto buffer = [&](cl_mem_flags flags) {
    return clCreateBuffer(cl.context, flags, large, nullptr, nullptr);
  };
  cl_mem sum = counting_up(cl);
  launch(cl.queue, cl.kernel("gather", sum, buffer(0), buffer(0), buffer(CL_MEM_READ_ONLY)), items);
  launch(cl.queue, cl.kernel("add", buffer(0)), items);
  check(clFinish(cl.queue));
}

/// Each thread fills its half of one buffer and adds to it, so a restore for one could undo the other's
/// writes.
void threads(const OpenCl& cl) {
  constexpr std::size_t half = items / 2;
  cl_mem x = counting_up(cl);
  std::atomic<int> mistakes = 0;
  const auto work = [&](std::size_t first) {
    cl_command_queue queue = cl.new_queue(cl.devices[0]);
    cl_kernel add = cl.kernel("add", x);
    for (int round = 0; round < 100; ++round) {
      int found = 0;
      check(clEnqueueFillBuffer(queue, x, &round, sizeof round, first * sizeof(int), half * sizeof(int), 0,
                                nullptr, nullptr));
      check(clEnqueueNDRangeKernel(queue, add, 1, &first, &half, nullptr, 0, nullptr, nullptr));
      check(clEnqueueReadBuffer(queue, x, CL_TRUE, first * sizeof(int), sizeof found, &found, 0, nullptr,
                                nullptr));
      mistakes += static_cast<int>(found != round + 1);
    }
    check(clReleaseCommandQueue(queue));
  };
  std::thread other{work, half};
  work(0);
  other.join();
  print(std::array{mistakes.load()});
}

void bad_launch(const OpenCl& cl) {
  cl_mem x = counting_up(cl);
  cl_kernel add = cl.kernel("add", x);
  const std::size_t no_divisor = 3;
  print(std::array{
      clEnqueueNDRangeKernel(cl.queue, add, 1, nullptr, &items, &no_divisor, 0, nullptr, nullptr),
      clEnqueueNDRangeKernel(cl.queue, cl.kernel("flip"), 1, nullptr, &items, nullptr, 0, nullptr, nullptr)});
  launch(cl.queue, add, items);
  print(cl, x);
}

void many(const OpenCl& cl) {
  cl_mem x = counting_up(cl);
  const std::array kernels{cl.kernel("add", x), cl.kernel("cast_away", x)};
  for (std::size_t turn = 0; turn < 200; ++turn) launch(cl.queue, kernels.at(turn % 2), items);
  print(cl, x);
}

void crash(const OpenCl& cl) {
  many(cl);
  std::raise(SIGKILL);
}

/// Each of 8 items does 1 + 8 operations in single precision and 1 in double, and moves 48 bytes.
void arithmetic(const OpenCl& cl) {
  std::array<double, 2 * items> zeros{};
  cl_kernel calculate =
      cl.kernel("calculate", cl.buffer(sizeof zeros, zeros.data()), cl.buffer(sizeof zeros, zeros.data()));
  const float factor = 2;
  check(clSetKernelArg(calculate, 2, items * sizeof(float), nullptr));
  check(clSetKernelArg(calculate, 3, sizeof factor, &factor));
  check(clEnqueueNDRangeKernel(cl.queue, calculate, 1, nullptr, &items, &items, 0, nullptr, nullptr));
  launch(cl.queue, calculate, items);
  launch(cl.queue, cl.kernel("overrun", counting_up(cl)), 1);
  check(clFinish(cl.queue));
  print(std::array{wait(nullptr)});  // no child is left
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string_view, void (*)(const OpenCl&)> cases{
      {"flip", [](const OpenCl& cl) { once(cl, "flip"); }},
      {"events", events},
      {"images", images},
      {"svm", svm},
      {"talking", talking},
      {"undeclared", undeclared},
      {"neighbour", neighbour},
      {"waiting", waiting},
      {"user_event", user_event},
      {"from_callback", from_callback},
      {"locked_callback", locked_callback},
      {"native", native},
      {"bystanders", bystanders},
      {"variables", variables},
      {"printing", printing},
      {"from_binary", from_binary},
      {"mapped", mapped},
      {"crowded", crowded},
      {"threads", threads},
      {"bad_launch", bad_launch},
      {"many", many},
      {"crash", crash},
      {"arithmetic", arithmetic}};
  cases.at(argv[1])(OpenCl{source});
}
