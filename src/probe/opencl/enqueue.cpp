#include "probe/opencl/enqueue.hpp"

#include "probe/opencl/buffers.hpp"
#include "probe/opencl/dispatch.hpp"
#include "probe/opencl/info.hpp"
#include "probe/opencl/queues.hpp"
#include "probe/opencl/task_times.hpp"
#include "probe/session.hpp"

namespace hetscope::probe::opencl {

Enqueue::Enqueue(std::string_view function, cl_command_queue queue, Events events, const Work& work)
    : call_(function, work.operation, queue_id(queue)), events_(events), work_(work) {}

cl_event* Enqueue::event() {
  return events_.wanted == nullptr && is_timed() ? &own_event_ : events_.wanted;
}

cl_int Enqueue::end(cl_int status) {
  if (status != CL_SUCCESS) call_.flag(format::call_failed);
  if (status != CL_SUCCESS || !call_.is_recorded()) return status;
  if (work_.blocks != CL_FALSE) call_.flag(format::call_blocks);

  const Field command = ++last_command;
  if (is_timed() && own_event_ == nullptr) next().clRetainEvent(*event());
  if (is_timed()) time_command(*event(), command);

  EntryId name = EntryId::none;
  if (work_.kernel != nullptr)
    name = text_info(next().clGetKernelInfo, work_.kernel, CL_KERNEL_FUNCTION_NAME);
  if (name == EntryId::none) name = intern_text(work_.name);
  call_.describe(format::Command{command, field(name), work_.bytes, work_.items, buffer_bytes(work_.kernel),
                                 Field{computes_in_doubles(work_.kernel)}});
  describe_wait_list(call_, {events_.wait_list, events_.count});
  if (events_.wanted != nullptr) call_.describe(format::Event{address_of(*events_.wanted)});
  return status;
}

void describe_wait_list(ApiCall& call, std::span<const cl_event> events) {
  for (cl_event event : events) call.describe(format::WaitList{address_of(event)});
}

}  // namespace hetscope::probe::opencl
