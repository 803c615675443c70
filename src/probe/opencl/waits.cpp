// The hooks that wait, test and order commands.

#include "probe/opencl/dispatch.hpp"
#include "probe/opencl/enqueue.hpp"
#include "probe/opencl/queues.hpp"

namespace hetscope::probe::opencl {
namespace {

using format::Operation;

cl_int end(ApiCall& call, cl_int status, cl_uint count = 0, const cl_event* list = nullptr) {
  if (status == CL_SUCCESS) {
    describe_wait_list(call, {list, count});
  } else {
    call.flag(format::call_failed);
  }
  return status;
}

}  // namespace

extern "C" {

cl_int clFlush(cl_command_queue queue) {
  ApiCall call{__func__, Operation::other, queue_id(queue)};
  return end(call, next().clFlush(queue));
}

cl_int clFinish(cl_command_queue queue) {
  ApiCall call{__func__, Operation::wait_queue, queue_id(queue)};
  return end(call, next().clFinish(queue));
}

cl_int clWaitForEvents(cl_uint count, const cl_event* list) {
  ApiCall call{__func__, Operation::wait_events};
  return end(call, next().clWaitForEvents(count, list), count, list);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void* value, size_t* size) {
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr)
    return next().clGetEventInfo(event, name, room, value, size);
  ApiCall call{__func__, Operation::test};
  const cl_int status = next().clGetEventInfo(event, name, room, value, size);
  if (status == CL_SUCCESS && *static_cast<cl_int*>(value) > CL_COMPLETE)
    call.flag(format::call_found_unfinished);
  return end(call, status, 1, &event);
}

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  ApiCall call{__func__, Operation::create_user_event};
  cl_event event = next().clCreateUserEvent(context, status);
  call.describe(format::Event{address_of(event)});
  return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  ApiCall call{__func__, Operation::complete_user_event};
  return end(call, next().clSetUserEventStatus(event, status), 1, &event);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  Enqueue call{__func__, queue, {0, nullptr, event}, {Operation::marker}};
  return call.end(next().clEnqueueMarker(queue, event));
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* list,
                                   cl_event* event) {
  Enqueue call{__func__, queue, {count, list, event}, {Operation::marker}};
  return call.end(next().clEnqueueMarkerWithWaitList(queue, count, list, event));
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  Enqueue call{__func__, queue, {}, {Operation::barrier}};
  return call.end(next().clEnqueueBarrier(queue));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* list,
                                    cl_event* event) {
  Enqueue call{__func__, queue, {count, list, event}, {Operation::barrier}};
  return call.end(next().clEnqueueBarrierWithWaitList(queue, count, list, event));
}

// It holds up the queue, not the host.
cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* list) {
  Enqueue call{__func__, queue, {count, list, nullptr}, {Operation::barrier}};
  return call.end(next().clEnqueueWaitForEvents(queue, count, list));
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint block_count, void** blocks,
                        void (*release)(cl_command_queue, cl_uint, void**, void*), void* data, cl_uint count,
                        const cl_event* list, cl_event* event) {
  Enqueue call{__func__, queue, {count, list, event}, {Operation::free}};
  return call.end(next().clEnqueueSVMFree(queue, block_count, blocks, release, data, count, list, event));
}

}  // extern "C"
}  // namespace hetscope::probe::opencl
