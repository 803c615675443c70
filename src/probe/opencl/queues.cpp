// Only a queue that profiles gives device times. These hooks turn that on, and hide it from the program.

#include "probe/opencl/queues.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <span>

#include "probe/api_call.hpp"
#include "probe/energy/nvml.hpp"
#include "probe/opencl/dispatch.hpp"
#include "probe/opencl/info.hpp"
#include "probe/opencl/task_times.hpp"
#include "probe/session.hpp"

namespace hetscope::probe::opencl {
namespace {

/// Kept as the value of a queue's entry.
struct QueueNote {
  EntryId asked_properties = EntryId::none;  ///< the list that the program gave, as a text
  bool is_described = false;
  bool hides_profiling = false;
  std::uint16_t unused = 0;
};

QueueNote note_of(cl_command_queue queue) {
  if (this_thread() == nullptr) return {};
  const EntryId id = intern_handle(queue, "queue");
  return id == EntryId::none ? QueueNote{} : std::bit_cast<QueueNote>(entry(id).value.load());
}

Field describe(cl_device_id device) {
  using Uuid = std::array<unsigned char, CL_UUID_SIZE_KHR>;
  constexpr cl_uint nvidia = 0x10DE;
  const auto get = next().clGetDeviceInfo;
  const bool is_cpu = (info<cl_device_type>(get, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  // All CPU devices of a machine may share one UUID.
  const Uuid uuid = is_cpu ? Uuid{} : info<Uuid>(get, device, CL_DEVICE_UUID_KHR);
  const EntryId id = intern_handle(device, "device");
  const EntryId identity = uuid == Uuid{} ? EntryId::none : intern_uuid(uuid);
  record(format::Device{field(id), field(text_info(get, device, CL_DEVICE_NAME)), field(identity),
                        Field{is_cpu}});
  if (info<cl_uint>(get, device, CL_DEVICE_VENDOR_ID) == nvidia) {
    energy::watch_gpu(id, identity);
    avoid_callbacks();
  }
  return field(id);
}

void describe(cl_command_queue queue, QueueNote note) {
  auto* device = info<cl_device_id>(next().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const EntryId id = intern_handle(queue, "queue");
  if (device == nullptr || id == EntryId::none) return;
  const Field device_id = describe(device);
  const auto properties =
      info<cl_command_queue_properties>(next().clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  const Field flags =
      (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 ? Field{format::queue_out_of_order} : 0;
  record(format::Queue{field(now()), field(id), device_id, flags});
  note.is_described = true;
  entry(id).value = std::bit_cast<std::uint64_t>(note);
}

/// A list of properties with profiling turned on.
class ProfilingList {
 public:
  explicit ProfilingList(const cl_queue_properties* asked) {
    std::size_t size = 0;
    while (asked != nullptr && asked[size] != 0) size += 2;
    if (size + 3 > list_.size()) return;
    std::copy_n(asked, size, list_.begin());
    std::size_t at = 0;
    while (at < size && list_[at] != CL_QUEUE_PROPERTIES) at += 2;
    if ((list_[at + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0) return;
    list_[at] = CL_QUEUE_PROPERTIES;
    list_[at + 1] |= CL_QUEUE_PROFILING_ENABLE;
    note_.hides_profiling = true;
    if (asked != nullptr)
      note_.asked_properties =
          intern_text({reinterpret_cast<const char*>(asked), (size + 1) * sizeof *asked});
  }

  [[nodiscard]] const cl_queue_properties* or_else(const cl_queue_properties* asked) const {
    return note_.hides_profiling ? list_.data() : asked;
  }
  [[nodiscard]] QueueNote note() const { return note_; }

 private:
  std::array<cl_queue_properties, 64> list_{};
  QueueNote note_;
};

}  // namespace

EntryId queue_id(cl_command_queue queue) {
  if (this_thread() == nullptr) return EntryId::none;
  // An extension's function may have made it.
  if (!note_of(queue).is_described) describe(queue, {});
  return intern_handle(queue, "queue");
}

extern "C" {

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  const ApiCall call{__func__, format::Operation::other};
  if (!call.is_recorded()) return next().clCreateCommandQueue(context, device, properties, status);
  cl_command_queue queue =
      next().clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
  if (queue != nullptr) describe(queue, {.hides_profiling = (properties & CL_QUEUE_PROFILING_ENABLE) == 0});
  return queue;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* properties, cl_int* status) {
  const ApiCall call{__func__, format::Operation::other};
  if (!call.is_recorded())
    return next().clCreateCommandQueueWithProperties(context, device, properties, status);
  const ProfilingList list{properties};
  cl_command_queue queue =
      next().clCreateCommandQueueWithProperties(context, device, list.or_else(properties), status);
  if (queue != nullptr) describe(queue, list.note());
  return queue;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room, void* value,
                             size_t* size) {
  const QueueNote note = note_of(queue);
  if (note.hides_profiling && name == CL_QUEUE_PROPERTIES_ARRAY) {
    const cl_int status = next().clGetCommandQueueInfo(queue, name, 0, nullptr, nullptr);
    return status == CL_SUCCESS ? answer(entry(note.asked_properties).key(), room, value, size) : status;
  }
  const cl_int status = next().clGetCommandQueueInfo(queue, name, room, value, size);
  if (note.hides_profiling && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
  return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void* value,
                               size_t* size) {
  auto* queue = info<cl_command_queue>(next().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  if (note_of(queue).hides_profiling) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return next().clGetEventProfilingInfo(event, name, room, value, size);
}

}  // extern "C"
}  // namespace hetscope::probe::opencl
