// The hooks that build and launch kernels.

#include <algorithm>

#include "probe/opencl/buffers.hpp"
#include "probe/opencl/dispatch.hpp"
#include "probe/opencl/enqueue.hpp"

namespace hetscope::probe::opencl {

using format::Operation;
using Notify = void (*)(cl_program, void*);

extern "C" {

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                              const cl_event* list, cl_event* event) {
  Field items = global != nullptr && dimensions <= 3 ? 1 : 0;
  for (cl_uint axis = 0; items != 0 && axis < dimensions; ++axis) items *= global[axis];
  Enqueue call{__func__,
               queue,
               {count, list, event},
               {.operation = Operation::kernel, .name = "kernel", .kernel = kernel, .items = items}};
  return call.end(next().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, list,
                                                call.event()));
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list,
                     cl_event* event) {
  Enqueue call{__func__,
               queue,
               {count, list, event},
               {.operation = Operation::kernel, .name = "kernel", .kernel = kernel}};
  return call.end(next().clEnqueueTask(queue, kernel, count, list, call.event()));
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void*), void* arguments, size_t size,
                             cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint count,
                             const cl_event* list, cl_event* event) {
  Enqueue call{__func__, queue, {count, list, event}, {Operation::kernel, "native kernel"}};
  return call.end(next().clEnqueueNativeKernel(queue, function, arguments, size, buffer_count, buffers,
                                               places, count, list, call.event()));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* sizes, cl_int* status) {
  const ApiCall call{__func__, Operation::build};
  return next().clCreateProgramWithSource(context, count, texts, sizes, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* status) {
  const ApiCall call{__func__, Operation::build};
  return next().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
}

cl_program clCreateProgramWithIL(cl_context context, const void* code, size_t size, cl_int* status) {
  const ApiCall call{__func__, Operation::build};
  return next().clCreateProgramWithIL(context, code, size, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      Notify notify, void* data) {
  const ApiCall call{__func__, Operation::build};
  return next().clBuildProgram(program, count, devices, options, notify, data);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint header_count, const cl_program* headers, const char** names, Notify notify,
                        void* data) {
  const ApiCall call{__func__, Operation::build};
  return next().clCompileProgram(program, count, devices, options, header_count, headers, names, notify,
                                 data);
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                         cl_uint part_count, const cl_program* parts, Notify notify, void* data,
                         cl_int* status) {
  const ApiCall call{__func__, Operation::build};
  return next().clLinkProgram(context, count, devices, options, part_count, parts, notify, data, status);
}

// Asking for a program's binary may compile it.
cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void* value, size_t* size) {
  const ApiCall call{__func__, Operation::build};
  return next().clGetProgramInfo(program, name, room, value, size);
}

cl_int clReleaseProgram(cl_program program) {
  const ApiCall call{__func__, Operation::other};
  return next().clReleaseProgram(program);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  const ApiCall call{__func__, Operation::build};
  return with_noted_arguments(next().clCreateKernel(program, name, status));
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const ApiCall call{__func__, Operation::build};
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;
  const cl_int status = next().clCreateKernelsInProgram(program, room, kernels, count);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  for (cl_kernel kernel : std::span{kernels, std::min(room, *count)}) with_noted_arguments(kernel);
  return status;
}

}  // extern "C"
}  // namespace hetscope::probe::opencl
