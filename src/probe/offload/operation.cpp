#include "probe/offload/operation.hpp"

#include "probe/session.hpp"

namespace hetscope::probe::offload {
namespace {

struct Open {
  OpenCall call;
  int depth = 0;
  bool is_timed = false;
  Time begin;
};
constinit thread_local Open open [[gnu::tls_model("initial-exec")]];

/// Each thread's operations on a device follow each other.
EntryId queue_of(Device device, const ThreadLog& log) {
  const EntryId device_id = intern_handle(static_cast<Field>(device.number), device.runtime);
  const EntryId queue = intern_handle(log.number << 32U | field(device_id), "directive queue");
  // A forked child describes it again.
  if (queue == EntryId::none || entry(queue).value.exchange(field(log.started)) == field(log.started))
    return queue;
  PathBuffer name;
  name << device.runtime << (device.is_host ? " host device " : " device ") << device.number;
  record(format::Device{
      .id = field(device_id), .name = field(intern_text(name.view())), .is_cpu = Field{device.is_host}});
  record(format::Queue{field(now()), field(queue), field(device_id)});
  return queue;
}

}  // namespace

void begin_operation(std::string_view name, format::Operation operation, Device device) {
  const KeepErrno keep;
  const ThreadLog* log = this_thread();
  if (open.depth++ > 0 || log == nullptr) return;
  open.call.begin(name, operation, queue_of(device, *log)).flag(format::call_is_directive);
  open.is_timed = device.is_host;
  open.begin = now();
}

void end_operation(const Work* work) {
  open.depth = std::max(open.depth - 1, 0);
  if (open.depth > 0 || !open.call) return;
  const KeepErrno keep;
  const Time end = now();
  if (work != nullptr) {
    const Field command = ++last_command;
    const Field queued = open.call->begin();
    open.call->describe(format::Command{command, field(intern_text(work->name)), work->bytes});
    if (open.is_timed) {
      open.call->flag(format::call_blocks);
      open.call->describe(format::Task{command, queued, field(open.begin) - queued, field(end - open.begin)});
    }
  }
  open.call.end();
}

}  // namespace hetscope::probe::offload
