#pragma once

// A minimal OpenCL set-up for the examples.

#include <CL/cl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "stopwatch.hpp"

namespace example {

inline void check(cl_int status, std::source_location where = std::source_location::current()) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "%s:%u: OpenCL error %d\n", where.file_name(), where.line(), status);
  std::exit(1);
}

/// The machine's GPUs of one platform, or else any platform's devices.
inline std::vector<cl_device_id> find_devices() {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count));
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr));
  for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform : platforms) {
      if (clGetDeviceIDs(platform, type, 0, nullptr, &count) != CL_SUCCESS) continue;
      std::vector<cl_device_id> devices(count);
      check(clGetDeviceIDs(platform, type, count, devices.data(), nullptr));
      return devices;
    }
  }
  check(CL_DEVICE_NOT_FOUND);
  return {};
}

/// A context with a program built from `source`, and an in-order queue on its first device.
struct OpenCl {
  explicit OpenCl(const char* source) {
    cl_int status = CL_SUCCESS;
    context = clCreateContext(nullptr, static_cast<cl_uint>(devices.size()), devices.data(), nullptr, nullptr,
                              &status);
    check(status);
    queue = new_queue(devices.front());
    program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
    check(status);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  }

  [[nodiscard]] cl_command_queue new_queue(cl_device_id device,
                                           cl_command_queue_properties properties = 0) const {
    cl_int status = CL_SUCCESS;
    cl_command_queue made = clCreateCommandQueue(context, device, properties, &status);
    check(status);
    return made;
  }

  [[nodiscard]] cl_mem buffer(std::size_t bytes, void* content = nullptr) const {
    cl_int status = CL_SUCCESS;
    cl_mem made =
        clCreateBuffer(context, content != nullptr ? CL_MEM_COPY_HOST_PTR : 0, bytes, content, &status);
    check(status);
    return made;
  }

  /// Returns when the floats are on the device, `offset` floats into the buffer.
  void write(cl_mem to, std::span<const float> data, std::size_t offset = 0) const {
    check(clEnqueueWriteBuffer(queue, to, CL_TRUE, offset * sizeof(float), data.size_bytes(), data.data(), 0,
                               nullptr, nullptr));
  }

  template <class... Arguments>
  [[nodiscard]] cl_kernel kernel(const char* name, const Arguments&... arguments) const {
    cl_int status = CL_SUCCESS;
    cl_kernel made = clCreateKernel(program, name, &status);
    check(status);
    set_arguments(made, arguments...);
    return made;
  }

  template <class... Arguments>
  static void set_arguments([[maybe_unused]] cl_kernel kernel, const Arguments&... arguments) {
    cl_uint index = 0;  // NOLINT(misc-const-correctness): it changes unless there is no argument
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle
    (check(clSetKernelArg(kernel, index++, sizeof(Arguments), static_cast<const void*>(&arguments))), ...);
  }

  std::vector<cl_device_id> devices = find_devices();
  cl_context context;
  cl_command_queue queue;
  cl_program program;
};

inline void launch(cl_command_queue queue, cl_kernel kernel, std::size_t items) {
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
  check(clFlush(queue));
}

/// OpenCL C: work for one item, whose time grows with `rounds`.
inline const std::string iterate_source = R"(
float iterate(float x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = x * 0.999f + 0.5f;
  return x;
}
kernel void time_iterate(global float* x, int rounds) { *x = iterate(*x, rounds); }
)";

/// Of `iterate` at the device's best, so that kernels and sleeps keep their proportions on any machine.
inline int rounds_per_millisecond(const OpenCl& cl) {
  using Clock = std::chrono::steady_clock;
  constexpr int rounds = 1'000'000;
  float x = 0;
  cl_kernel kernel = cl.kernel("time_iterate", cl.buffer(sizeof x, &x), rounds);
  Clock::duration best = Clock::duration::max();
  for (int attempt = 0; attempt < 10; ++attempt) {
    const Clock::time_point begin = Clock::now();
    launch(cl.queue, kernel, 1);
    check(clFinish(cl.queue));
    best = std::min(best, Clock::now() - begin);
  }
  return static_cast<int>(rounds / std::chrono::duration<double, std::milli>{best}.count());
}

}  // namespace example
