// The hooks that create and release contexts and memory.

#include "probe/api_call.hpp"
#include "probe/opencl/buffers.hpp"
#include "probe/opencl/dispatch.hpp"

namespace hetscope::probe::opencl {

using format::Operation;
using Notify = void (*)(const char*, const void*, size_t, void*);

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  const ApiCall call{"clGetDeviceIDs", Operation::other};
  return next().clGetDeviceIDs(platform, type, room, devices, count);
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    Notify notify, void* data, cl_int* status) {
  const ApiCall call{"clCreateContextFromType", Operation::other};
  return next().clCreateContextFromType(properties, type, notify, data, status);
}

extern "C" {

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, Notify notify, void* data, cl_int* status) {
  const ApiCall call{__func__, Operation::other};
  return next().clCreateContext(properties, count, devices, notify, data, status);
}

cl_int clReleaseContext(cl_context context) {
  const ApiCall call{__func__, Operation::other};
  return next().clReleaseContext(context);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  const ApiCall call{__func__, Operation::other};
  return next().clReleaseCommandQueue(queue);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(next().clCreateBuffer(context, flags, size, host, status));
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(next().clCreateBufferWithProperties(context, properties, flags, size, host, status));
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void* region,
                         cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(next().clCreateSubBuffer(buffer, flags, type, region, status));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(next().clCreateImage(context, flags, format, shape, host, status));
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* shape, void* host, cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(
      next().clCreateImageWithProperties(context, properties, flags, format, shape, host, status));
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* host, cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(
      next().clCreateImage2D(context, flags, format, width, height, row_pitch, host, status));
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host,
                       cl_int* status) {
  const ApiCall call{__func__, Operation::allocate};
  return with_noted_size(next().clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                                slice_pitch, host, status));
}

cl_int clReleaseMemObject(cl_mem memory) {
  const ApiCall call{__func__, Operation::free};
  return next().clReleaseMemObject(memory);
}

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const ApiCall call{__func__, Operation::allocate};
  return next().clSVMAlloc(context, flags, size, alignment);
}

void clSVMFree(cl_context context, void* memory) {
  const ApiCall call{__func__, Operation::free};
  next().clSVMFree(context, memory);
}

}  // extern "C"
}  // namespace hetscope::probe::opencl
