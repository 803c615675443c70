// Hooks that record no call. They follow each kernel's arguments, and lead to the counters, which do so too.

#include "probe/opencl/buffers.hpp"
#include "probe/opencl/dispatch.hpp"

namespace hetscope::probe::opencl {
extern "C" {

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const cl_int status = next().clSetKernelArg(kernel, index, size, value);
  if (status == CL_SUCCESS) note_argument(kernel, index, size, value);
  return status;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  note_pointer(kernel);
  return next().clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  note_pointer(kernel);
  return next().clSetKernelExecInfo(kernel, name, size, value);
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int* status) {
  return with_noted_arguments(next().clCloneKernel(kernel, status), kernel);
}

cl_sampler clCreateSampler(cl_context context, cl_bool is_normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int* status) {
  return next().clCreateSampler(context, is_normalized, addressing, filter, status);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties* properties,
                                         cl_int* status) {
  return next().clCreateSamplerWithProperties(context, properties, status);
}

cl_int clSetEventCallback(cl_event event, cl_int when, void (*function)(cl_event, cl_int, void*),
                          void* data) {
  return next().clSetEventCallback(event, when, function, data);
}

}  // extern "C"
}  // namespace hetscope::probe::opencl
