// NCCL's profiler plug-in, which tells for which communicator a kernel was launched. The declarations are
// those of profiler_v4.h and profiler_v5.h in NCCL's src/include/plugin/profiler.

#include "format/stream_records.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe {
namespace {

constexpr int success = 0;
constexpr int group_event = 1;         // it begins just after the launch, unless a graph has been captured
constexpr int launch_event = 1 << 11;  // it surrounds the launch

void* context_of(std::uint64_t communicator, int size) {
  const format::LaunchGroup group{communicator, static_cast<Field>(size)};
  return std::bit_cast<void*>(field(intern(EntryKind::handle, format::bytes_of(group))));
}

void note_launch(void* context) {
  ThreadLog* log = log_of_program();
  if (log == nullptr || context == nullptr) return;
  const KeepErrno keep;
  const Busy busy{log};
  log->add(key_of<format::LaunchGroup>(static_cast<EntryId>(address_of(context))));
}

int start_v4(void** context, int* events, const char* /*name*/, std::uint64_t communicator, int /*nodes*/,
             int size, int /*rank*/, void* /*logger*/) {
  *context = context_of(communicator, size);
  *events = group_event;
  return success;
}

int start_v5(void** context, std::uint64_t communicator, int* events, const char* /*name*/, int /*nodes*/,
             int size, int /*rank*/, void* /*logger*/) {
  *context = context_of(communicator, size);
  *events = launch_event;
  return success;
}

int start_event_v4(void* context, void** handle, const void* description) {
  if (*static_cast<const std::uint8_t*>(description) == group_event) note_launch(context);
  *handle = nullptr;
  return success;
}

int start_event_v5(void* context, void** handle, const void* description) {
  *handle = *static_cast<const std::uint64_t*>(description) == launch_event ? context : nullptr;
  return success;
}

int stop_event(void* handle) {
  note_launch(handle);
  return success;
}

template <class... Arguments>
int ignore(Arguments... /*arguments*/) {
  return success;
}

}  // namespace

template <class Start>
// NOLINTNEXTLINE(misc-use-internal-linkage): the variables of this type are exported
struct NcclProfiler {
  const char* name;
  Start start_communicator;
  int (*start_event)(void* context, void** handle, const void* description);
  int (*stop_event)(void* handle);
  int (*record_state)(void* handle, int state, void* arguments);
  int (*finalise)(void* context);
};

// NOLINTBEGIN(readability-identifier-naming): NCCL looks for these names
extern "C" const NcclProfiler<decltype(&start_v4)> ncclProfiler_v4{"hetscope", start_v4, start_event_v4,
                                                                   stop_event, ignore,   ignore};
extern "C" const NcclProfiler<decltype(&start_v5)> ncclProfiler_v5{"hetscope", start_v5, start_event_v5,
                                                                   stop_event, ignore,   ignore};
// NOLINTEND(readability-identifier-naming)

}  // namespace hetscope::probe
