// The hooks that launch kernels.

#include "counters/cores.hpp"
#include "kernel_replay/opencl/shadowed.hpp"
#include "kernel_replay/opencl/simulation.hpp"
#include "kernel_replay/opencl/traffic.hpp"
#include "kernel_replay/opencl/waiting.hpp"
#include "kernel_replay/session.hpp"
#include "kernel_replay/sources.hpp"
#include "kernel_replay/threads.hpp"

namespace hetscope::kernel_replay {
namespace opencl {
namespace {

/// The last three arguments of a launch.
struct Events {
  cl_uint count;
  const cl_event* wait_list;
  cl_event* wanted;

  void hand_over(cl_event event) const {
    if (wanted != nullptr) real.clRetainEvent(*wanted = event);
  }
};

bool is_cpu(cl_device_id device) {
  return (info<cl_device_type>(real.clGetDeviceInfo, CL_DEVICE_TYPE, device) & CL_DEVICE_TYPE_CPU) != 0;
}

Device& device_of(cl_device_id id) {
  static std::mutex mutex;
  static auto& devices = *new std::map<cl_device_id, std::optional<Device>>;
  const std::scoped_lock lock{mutex};
  std::optional<Device>& device = devices[id];
  if (!device) {
    constexpr const char* no_counters = "OpenCL gives no access to this device's counters";
    const std::string name = text_info(real.clGetDeviceInfo, CL_DEVICE_NAME, id);
    // These two of PoCL's run kernels on the calling thread, whatever workers its other devices have.
    const bool has_workers = !name.starts_with("basic") && !name.starts_with("cpu-minimal");
    device.emplace(name,
                   is_cpu(id)
                       ? counters::open_cores([=] { return has_workers ? workers() : std::vector<pid_t>{}; })
                       : std::make_unique<counters::Denied>(counters::Family::papi, no_counters));
  }
  return *device;
}

counters::Entry entry_for(const Launch& launch, std::uint64_t number) {
  return {.launch = number, .items = launch.widened(launch.items), .group = launch.widened(launch.group)};
}

/// A runtime for CPUs compiles a kernel anew for each shape, on the threads that are counted.
bool is_cold(const Launch& launch) {
  std::vector<std::size_t> shape{std::bit_cast<std::uintptr_t>(launch.device())};
  for (const std::size_t* sizes : {launch.offset, launch.items, launch.group})
    std::ranges::copy(launch.widened(sizes), std::back_inserter(shape));
  return is_first_launch(launch.program(), launch.function(), std::move(shape));
}

/// A launch that nobody waits for.
struct Unattended {
  std::string name;
  std::optional<Passes> passes;  ///< none if it is filtered out
  bool talks = false;

  static void end(cl_event event, cl_int status, void* data) {
    const std::unique_ptr<Unattended> self{static_cast<Unattended*>(data)};
    if (self->talks) count_talkers(-1);
    if (!self->passes) return;
    self->passes->stop(status == CL_COMPLETE ? time_of(event) : std::nullopt);
    Session::get().add(self->name, std::move(*self->passes).finish());
    --Session::get().promised;
  }
};

void leave_running(cl_event event, std::unique_ptr<Unattended> unattended) {
  note_launch(event);
  if (!unattended->passes && !unattended->talks) return;
  if (unattended->talks) count_talkers(+1);
  if (unattended->passes) ++Session::get().promised;
  Unattended* const data = unattended.release();
  if (real.clSetEventCallback(event, CL_COMPLETE, Unattended::end, data) != CL_SUCCESS)
    Unattended::end(event, CL_INVALID_EVENT, data);
}

cl_int let_run(const Launch& launch, Events events, std::unique_ptr<Unattended> unattended) {
  const Passage passage{launch.queue};
  cl_event event = nullptr;
  const cl_int status = launch.enqueue(events.count, events.wait_list, &event);
  if (status != CL_SUCCESS) return status;
  const OwnedEvent owned{event};
  leave_running(event, std::move(unattended));
  events.hand_over(event);
  return status;
}

cl_int count(const Launch& launch, Events events, const Kernel& kernel, const std::string& name,
             Passes passes, Device& device, bool is_first) {
  // What it must follow may be of a queue that an extension has filled.
  if (events.count > 0 && real.clWaitForEvents(events.count, events.wait_list) != CL_SUCCESS)
    return launch.enqueue(events.count, events.wait_list, events.wanted);
  real.clFinish(launch.queue);

  Simulation simulation{launch, kernel, device.plan};
  try {
    Shadowed shadowed{launch, kernel};
    passes.rehearse(shadowed, is_first);
    cl_event event = nullptr;
    passes.start();
    const cl_int status = launch.enqueue(events.count, events.wait_list, &event);
    const OwnedEvent owned{event};
    passes.stop(status == CL_SUCCESS ? time_to_end(event, launch.queue) : std::nullopt);
    if (status != CL_SUCCESS) return status;
    events.hand_over(event);
  } catch (const Overdue& overdue) {
    Session::get().note_as_waiting(name);
    passes.forgo(kernel_may_wait);
    leave_running(overdue.event.get(),
                  std::make_unique<Unattended>(Unattended{name, std::move(passes), true}));
    events.hand_over(overdue.event.get());
    return CL_SUCCESS;
  }
  counters::Entry entry = std::move(passes).finish();
  simulation.fill_in(entry);
  Session::get().add(name, entry);
  return CL_SUCCESS;
}

cl_int dispatch(const Launch& launch, Events events, const std::string& name) {
  const std::uint64_t number = Session::get().take_number(name);
  const Kernel kernel = state_of(launch.kernel);
  const bool is_first = is_cold(launch);
  auto unattended = std::make_unique<Unattended>(Unattended{name, {}, talks_to_host(kernel)});
  if (number == 0) return let_run(launch, events, std::move(unattended));

  Device& device = device_of(launch.device());
  Passes passes{device, entry_for(launch, number)};
  if (unattended->talks) {
    passes.forgo("the kernel shares memory with the running host, through atomics or plain pointers");
  } else if (Session::get().may_be_waiting(name)) {
    unattended->talks = true;
    passes.forgo(kernel_may_wait);
  } else if (const Standstill standstill; standstill.obstacle().empty()) {
    return count(launch, events, kernel, name, std::move(passes), device, is_first);
  } else {
    passes.forgo(standstill.obstacle());
  }
  unattended->passes.emplace(std::move(passes));
  return let_run(launch, events, std::move(unattended));
}

cl_int submit(const Launch& launch, Events events) {
  const std::string function = launch.function();
  if (function.empty() || launch.device() == nullptr)  // the runtime has an error for these
    return launch.enqueue(events.count, events.wait_list, events.wanted);
  const std::string name = name_of_kernel(function);
  const cl_int status = dispatch(launch, events, name);
  if (status != CL_SUCCESS) Session::get().return_number(name);
  return status;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* items, const std::size_t* group, cl_uint count, const cl_event* list,
                     cl_event* event) {
  return submit({queue, kernel, dimensions, offset, items, group}, {count, list, event});
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list,
                    cl_event* event) {
  constexpr std::size_t one = 1;
  return submit({queue, kernel, 1, nullptr, &one, &one, true}, {count, list, event});
}

cl_int release_context(cl_context context) {
  drop_spare_shadows();
  return real.clReleaseContext(context);
}

}  // namespace
}  // namespace opencl

void hook_opencl(void* table) {
  using namespace opencl;
  auto& hooks = *static_cast<cl_icd_dispatch*>(table);
  real = hooks;
  hook_objects(hooks);
  hook_traffic(hooks);
  hooks.clEnqueueNDRangeKernel = enqueue_range;
  hooks.clEnqueueTask = enqueue_task;
  hooks.clReleaseContext = release_context;
}

}  // namespace hetscope::kernel_replay
