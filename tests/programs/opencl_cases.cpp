// Uses of OpenCL whose reports are known in advance. The first argument names one.

#include <dlfcn.h>
#include <hetscope/annotate.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/select.h>
#include <threads.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <map>
#include <string_view>
#include <thread>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;
using example::check;
using example::OpenCl;

constexpr const char* source = R"(
void spin(global float* x) { for (int i = 0; i < 60000000; ++i) *x = *x * 0.999f + 0.5f; }
kernel void first(global float* x) { spin(x); }
kernel void second(global float* x) { spin(x); }
kernel void nothing() {}
kernel void three(global char* a, global char* b, global char* c, ulong n) {}
)";

cl_kernel slow(const OpenCl& cl, const char* name) {
  float x = 0;
  return cl.kernel(name, cl.buffer(sizeof x, &x));
}

cl_event enqueue(cl_command_queue queue, cl_kernel kernel, cl_event after = nullptr) {
  cl_event event = nullptr;
  check(clEnqueueTask(queue, kernel, after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr, &event));
  return event;
}

[[gnu::noinline]] void fill_input() {
  for (const std::clock_t end = std::clock() + (2 * CLOCKS_PER_SEC); std::clock() < end;) {
    for (int i = 0; i < 3'000'000; ++i) __asm__ volatile("");
  }
}

void without_loop(const OpenCl& cl) {
  fill_input();
  enqueue(cl.queue, slow(cl, "first"));
  check(clFinish(cl.queue));
}

void transfers(const OpenCl& cl) {
  std::vector<char> host(1U << 16U);
  cl_mem a = cl.buffer(host.size());
  cl_mem b = cl.buffer(host.size());
  constexpr std::array<size_t, 3> origin{};
  constexpr std::array<size_t, 3> region{8, 4, 1};
  check(clEnqueueWriteBuffer(cl.queue, a, CL_FALSE, 0, 1000, host.data(), 0, nullptr, nullptr));
  check(clEnqueueCopyBuffer(cl.queue, a, b, 0, 0, 2000, 0, nullptr, nullptr));
  check(clEnqueueFillBuffer(cl.queue, a, host.data(), 1, 0, 3000, 0, nullptr, nullptr));
  check(clEnqueueReadBuffer(cl.queue, b, CL_TRUE, 0, 4000, host.data(), 0, nullptr, nullptr));
  check(clEnqueueReadBufferRect(cl.queue, b, CL_TRUE, origin.data(), origin.data(), region.data(), 0, 0, 0, 0,
                                host.data(), 0, nullptr, nullptr));
  void* mapped =
      clEnqueueMapBuffer(cl.queue, a, CL_TRUE, CL_MAP_WRITE, 0, 5000, 0, nullptr, nullptr, nullptr);
  check(clEnqueueUnmapMemObject(cl.queue, a, mapped, 0, nullptr, nullptr));

  const cl_image_format format{CL_RGBA, CL_FLOAT};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
  cl_mem image = clCreateImage(cl.context, 0, &format, &shape, nullptr, nullptr);
  check(clEnqueueWriteImage(cl.queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, host.data(), 0,
                            nullptr, nullptr));
  void* shared = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 6000, 0);
  check(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, shared, host.data(), 6000, 0, nullptr, nullptr));
  clSVMFree(cl.context, shared);
  check(clReleaseMemObject(image));

  // Beyond the buffer's end.
  std::printf("%d\n",
              clEnqueueReadBuffer(cl.queue, b, CL_TRUE, host.size(), 1, host.data(), 0, nullptr, nullptr));
}

void print_queue(cl_command_queue queue, cl_kernel kernel) {
  cl_command_queue_properties properties = 0;
  std::array<cl_queue_properties, 8> list{};
  size_t size = 0;
  cl_ulong start = 0;
  check(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr));
  const cl_int list_status =
      clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list.data(), &size);
  cl_event event = enqueue(queue, kernel);
  check(clFinish(queue));
  std::printf("%lu %d %zu %lu %d\n", properties, list_status, size, list[1],
              clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
}

void queue_properties(const OpenCl& cl) {
  cl_kernel nothing = cl.kernel("nothing");
  cl_device_id device = cl.devices.front();
  constexpr std::array<cl_queue_properties, 3> unordered{CL_QUEUE_PROPERTIES,
                                                         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  print_queue(cl.queue, nothing);
  print_queue(cl.new_queue(device, CL_QUEUE_PROFILING_ENABLE), nothing);
  print_queue(clCreateCommandQueueWithProperties(cl.context, device, nullptr, nullptr), nothing);
  print_queue(clCreateCommandQueueWithProperties(cl.context, device, unordered.data(), nullptr), nothing);
}

/// The wait needs only `second`, though `first` was enqueued earlier.
void out_of_order(const OpenCl& cl) {
  cl_command_queue queue = cl.new_queue(cl.devices.front(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  enqueue(queue, slow(cl, "first"));
  cl_event second = enqueue(queue, slow(cl, "second"));
  check(clWaitForEvents(1, &second));
  std::this_thread::sleep_for(1500ms);
  check(clFinish(queue));
}

/// The second device's kernel follows the first's, so the wait needs both.
void two_devices(const OpenCl& cl) {
  cl_command_queue other = cl.new_queue(cl.devices.at(1));
  enqueue(other, slow(cl, "second"), enqueue(cl.queue, slow(cl, "first")));
  check(clFinish(other));
}

void polling(const OpenCl& cl) {
  cl_event event = enqueue(cl.queue, slow(cl, "first"));
  int unfinished = -1;
  for (cl_int status = CL_QUEUED; status != CL_COMPLETE; ++unfinished) {
    std::this_thread::sleep_for(1ms);
    check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  }
  std::printf("unfinished %d\n", unfinished);
}

/// It fills the time between its queries with work.
void working(const OpenCl& cl) {
  cl_kernel kernel = slow(cl, "first");
  for (int step = 0; step < 6; ++step) {
    cl_event event = enqueue(cl.queue, kernel);
    check(clFlush(cl.queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE;) {
      for (const auto end = std::chrono::steady_clock::now() + 1ms; std::chrono::steady_clock::now() < end;) {
      }
      check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
    }
  }
}

void user_event(const OpenCl& cl) {
  cl_event gate = clCreateUserEvent(cl.context, nullptr);
  enqueue(cl.queue, cl.kernel("nothing"), gate);
  const std::jthread opener{[&] {
    std::this_thread::sleep_for(300ms);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
  }};
  check(clFinish(cl.queue));
}

void callback(const OpenCl& cl) {
  struct Later {
    cl_command_queue queue;
    cl_kernel kernel;
    std::atomic<bool> is_enqueued;
  } later{cl.new_queue(cl.devices.front()), cl.kernel("nothing"), false};
  const auto on_complete = [](cl_event, cl_int, void* data) {
    auto& what = *static_cast<Later*>(data);
    enqueue(what.queue, what.kernel);
    what.is_enqueued = true;
  };
  check(clSetEventCallback(enqueue(cl.queue, slow(cl, "first")), CL_COMPLETE, on_complete, &later));
  while (!later.is_enqueued) std::this_thread::sleep_for(1ms);
  check(clFinish(later.queue));
}

std::atomic<int> finished;

[[gnu::noinline]] void await_count(int count) {
  while (finished < count) {
  }
}

/// After the first kernel, a sleep takes 40% of a kernel's time, so that the loop ends a fifth too late.
[[gnu::noinline]] void poll_count(int count) {
  static std::chrono::nanoseconds period = 500us;
  const auto begin = std::chrono::steady_clock::now();
  while (finished < count) std::this_thread::sleep_for(period);
  if (count == 1) period = (std::chrono::steady_clock::now() - begin) * 2 / 5;
}

/// Each way to sleep, once before the first launch and once after it.
void sleeps(const OpenCl& cl) {
  for (int round = 0; round < 2; ++round) {
    const timespec time{0, 1000};
    timeval timeout{0, 1};
    nanosleep(&time, nullptr);
    clock_nanosleep(CLOCK_MONOTONIC, 0, &time, nullptr);
    thrd_sleep(&time, nullptr);
    usleep(1);
    sleep(0);
    select(0, nullptr, nullptr, nullptr, &timeout);
    poll(nullptr, 0, 1);
    enqueue(cl.queue, cl.kernel("nothing"));
  }
  check(clFinish(cl.queue));
}

/// No call shows that it waits.
template <void (&await)(int)>
void without_call(const OpenCl& cl) {
  cl_kernel kernel = slow(cl, "first");
  for (int step = 1; step <= 6; ++step) {
    check(clSetEventCallback(
        enqueue(cl.queue, kernel), CL_COMPLETE, [](cl_event, cl_int, void*) { ++finished; }, nullptr));
    check(clFlush(cl.queue));
    await(step);
  }
}

/// As in JAX, a callback wakes a worker, and that wakes the main thread.
void relayed(const OpenCl& cl) {
  constexpr int steps = 6;
  static sem_t has_run;
  static sem_t is_ready;
  sem_init(&has_run, 0, 0);
  sem_init(&is_ready, 0, 0);
  const std::jthread worker{[] {
    for (int step = 0; step < steps; ++step) {
      sem_wait(&has_run);
      sem_post(&is_ready);
    }
  }};
  cl_kernel kernel = slow(cl, "first");
  for (int step = 0; step < steps; ++step) {
    std::this_thread::sleep_for(20ms);
    check(clSetEventCallback(
        enqueue(cl.queue, kernel), CL_COMPLETE, [](cl_event, cl_int, void*) { sem_post(&has_run); },
        nullptr));
    check(clFlush(cl.queue));
    sem_wait(&is_ready);
  }
}

void zero_copy(const OpenCl& cl) {
  cl_mem shared = clCreateBuffer(cl.context, CL_MEM_ALLOC_HOST_PTR, 4096, nullptr, nullptr);
  enqueue(cl.queue, cl.kernel("first", shared));
  void* mapped =
      clEnqueueMapBuffer(cl.queue, shared, CL_TRUE, CL_MAP_WRITE, 0, 4096, 0, nullptr, nullptr, nullptr);
  check(clEnqueueUnmapMemObject(cl.queue, shared, mapped, 0, nullptr, nullptr));
  check(clFinish(cl.queue));
}

void many_launches(const OpenCl& cl) {
  const auto launch_all = [&](cl_command_queue queue, cl_kernel kernel) {
    for (int i = 1; i <= 25'000; ++i) {
      example::launch(queue, kernel, 1);
      if (i % 1000 == 0) check(clFinish(queue));
    }
  };
  const std::jthread other{launch_all, cl.new_queue(cl.devices.front()), cl.kernel("nothing")};
  launch_all(cl.queue, cl.kernel("nothing"));
}

void killed_in_wait(const OpenCl& cl) {
  cl_kernel nothing = cl.kernel("nothing");
  enqueue(cl.queue, nothing);
  check(clFinish(cl.queue));
  enqueue(cl.queue, nothing, clCreateUserEvent(cl.context, nullptr));
  const std::jthread killer{[] {
    std::this_thread::sleep_for(2s);
    std::raise(SIGKILL);
  }};
  check(clFinish(cl.queue));
}

void launch_and_finish(const OpenCl& cl) {
  enqueue(cl.queue, slow(cl, "first"));
  check(clFinish(cl.queue));
}

void declared_work(const OpenCl& cl) {
  enqueue(cl.queue, slow(cl, "first"));
  hetscope_declare_kernel(6, 16);
  enqueue(cl.queue, slow(cl, "second"));
  check(clFinish(cl.queue));
}

void precisions(const OpenCl& cl) {
  for (const char* text : {"kernel void k() { double2 floating; }", "kernel void k() { double a; float b; }",
                           "kernel void k() { int doubled; }"}) {
    cl_program program = clCreateProgramWithSource(cl.context, 1, &text, nullptr, nullptr);
    check(clBuildProgram(program, 0, nullptr, "-w", nullptr, nullptr));
    enqueue(cl.queue, clCreateKernel(program, "k", nullptr));
  }
  check(clFinish(cl.queue));
}

void buffer_arguments(const OpenCl& cl) {
  cl_mem large = cl.buffer(70'000);
  cl_kernel kernel = cl.kernel("three", cl.buffer(1000), cl.buffer(20), large, cl_ulong{8});
  enqueue(cl.queue, kernel);
  constexpr cl_buffer_region region{0, 300};
  OpenCl::set_arguments(kernel, large,
                        clCreateSubBuffer(large, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  enqueue(cl.queue, kernel);
  cl_kernel clone = clCloneKernel(kernel, nullptr);
  OpenCl::set_arguments(clone, large, cl_mem{});
  enqueue(cl.queue, clone);
  check(clSetKernelArgSVMPointer(kernel, 0, clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 6000, 0)));
  enqueue(cl.queue, kernel);
  check(clFinish(cl.queue));
}

/// As Kokkos does with a back end for a device.
void kokkos_label(const OpenCl& cl) {
  void* tool = dlopen(std::getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW);
  std::uint64_t id = 0;
  reinterpret_cast<void (*)(const char*, std::uint32_t, std::uint64_t*)>(
      dlsym(tool, "kokkosp_begin_parallel_for"))("axpy", 0, &id);
  enqueue(cl.queue, cl.kernel("nothing"));
  reinterpret_cast<void (*)(std::uint64_t)>(dlsym(tool, "kokkosp_end_parallel_for"))(id);
  check(clFinish(cl.queue));
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string_view, void (*)(const OpenCl&)> cases{{"transfers", transfers},
                                                                  {"queue_properties", queue_properties},
                                                                  {"out_of_order", out_of_order},
                                                                  {"two_devices", two_devices},
                                                                  {"polling", polling},
                                                                  {"working", working},
                                                                  {"without_loop", without_loop},
                                                                  {"declared_work", declared_work},
                                                                  {"precisions", precisions},
                                                                  {"buffer_arguments", buffer_arguments},
                                                                  {"kokkos_label", kokkos_label},
                                                                  {"user_event", user_event},
                                                                  {"callback", callback},
                                                                  {"spinning", without_call<await_count>},
                                                                  {"sleeping", without_call<poll_count>},
                                                                  {"sleeps", sleeps},
                                                                  {"relayed", relayed},
                                                                  {"zero_copy", zero_copy},
                                                                  {"many_launches", many_launches},
                                                                  {"killed_in_wait", killed_in_wait},
                                                                  {"launch_and_finish", launch_and_finish}};
  cases.at(argv[1])(OpenCl{source});
}
