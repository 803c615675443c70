#include "simulated_gpu.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace simulated {
namespace {

constexpr Nanoseconds launch_latency = 4000;

struct Activity {
  Nanoseconds end;
  std::vector<std::uint8_t> record;
  std::vector<std::uint8_t> untimed_record;
};

struct State {
  std::recursive_mutex mutex;
  std::list<Stream> streams{{0, 7}, {1, 7}};  // the legacy ones first; an id is unique only in its context
  std::vector<Activity> activities;
  std::array<std::vector<std::pair<Nanoseconds, Nanoseconds>>, 2> kernels;
  std::uint32_t last_correlation = 0;
  std::uint32_t last_stream = 10;
  std::uint64_t last_node = 0;
  Stream* destroyed = nullptr;

  CUpti_CallbackFunc callback = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled_calls;
  std::set<CUpti_ActivityKind> enabled_kinds;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  bool has_clock = false;
  std::size_t dropped = 0;
};
State& state = *new State;  // other threads use it while the process ends

thread_local std::uint32_t own_correlation = 0;

Stream& legacy_of(std::uint32_t device) {
  return *std::next(state.streams.begin(), device);
}

CUcontext context_of(std::uint32_t device) {
  return reinterpret_cast<CUcontext>(&legacy_of(device));
}

void tell_of_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (state.enabled_calls.contains({CUPTI_CB_DOMAIN_RESOURCE, id}))
    state.callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

/// That of a green stream is its parent.
CUcontext context_of(const Stream& stream) {
  return context_of(stream.device);
}

void load_tool() {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    if (tool != nullptr) reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"))();
  });
}

void deliver(std::vector<std::vector<std::uint8_t>> records) {
  for (auto record = records.begin(); record != records.end();) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t most = 0;
    std::size_t used = 0;
    state.request(&buffer, &size, &most);
    for (; record != records.end() && used + record->size() <= size; ++record)
      used = static_cast<std::size_t>(std::ranges::copy(*record, buffer + used).out - buffer);
    state.complete(nullptr, 0, buffer, size, used);
  }
}

}  // namespace

Nanoseconds now() {
  return static_cast<Nanoseconds>(std::chrono::steady_clock::now().time_since_epoch().count());
}

void sleep_until(Nanoseconds time) {
  constexpr Nanoseconds timer_slack = 200'000;
  if (time > now() + timer_slack)
    std::this_thread::sleep_for(std::chrono::nanoseconds{time - now() - timer_slack});
  while (now() < time) {
  }
}

bool has_fault(const std::string& name) {
  static const char* const fault = std::getenv("SIMULATED_FAULT");
  return fault != nullptr && fault == name;
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

Stream* new_stream(bool ignores_legacy, bool is_green) {
  const std::scoped_lock lock{state.mutex};
  Stream* stream =
      state.destroyed != nullptr ? std::exchange(state.destroyed, nullptr) : &state.streams.emplace_back();
  *stream = {.device = static_cast<std::uint32_t>(current_device()),
             .id = ++state.last_stream,
             .ignores_legacy = ignores_legacy,
             .is_green = is_green};
  tell_of_resource(CUPTI_CBID_RESOURCE_STREAM_CREATED,
                   {context_of(*stream), {reinterpret_cast<CUstream>(stream)}});
  return stream;
}

void destroy(Stream& stream) {
  tell_of_resource(CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
                   {context_of(stream), {reinterpret_cast<CUstream>(&stream)}});
  state.destroyed = &stream;
}

void tell_of_nodes(CUpti_CallbackId id, std::uint64_t node, std::uint64_t other) {
  const bool is_copy = id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
  if (!is_copy && has_fault("reversed_edges")) std::swap(node, other);
  CUpti_GraphData graph{.node = std::bit_cast<CUgraphNode>(node)};
  (is_copy ? graph.originalNode : graph.dependency) = std::bit_cast<CUgraphNode>(other);
  tell_of_resource(id, {.resourceDescriptor = &graph});
}

CUcontext current_context() {
  return context_of(static_cast<std::uint32_t>(current_device()));
}

void spend_overhead(CUpti_ActivityOverheadKind kind, Nanoseconds until) {
  const Nanoseconds start = now();
  sleep_until(until);
  report(
      bytes_of(CUpti_ActivityOverhead3{.kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
                                       .overheadKind = kind,
                                       .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
                                       .objectId = {.pt = {.threadId = static_cast<std::uint32_t>(gettid())}},
                                       .start = start,
                                       .end = until}));
}

Stream& stream_of(CUstream handle) {
  thread_local Stream* per_thread = nullptr;
  if (handle == CU_STREAM_PER_THREAD)
    return *(per_thread = per_thread != nullptr ? per_thread : new_stream(false));
  return handle == nullptr || handle == CU_STREAM_LEGACY
             ? legacy_of(static_cast<std::uint32_t>(current_device()))
             : *reinterpret_cast<Stream*>(handle);
}

Nanoseconds ready_time(const Stream& stream) {
  const std::scoped_lock lock{state.mutex};
  const Stream& legacy = legacy_of(stream.device);
  Nanoseconds time = std::max(stream.busy_until, stream.ignores_legacy ? 0 : legacy.busy_until);
  for (const Stream& other : state.streams) {
    if (&stream == &legacy && other.device == stream.device && !other.ignores_legacy)
      time = std::max(time, other.busy_until);
  }
  return time;
}

Nanoseconds device_idle_time() {
  const std::scoped_lock lock{state.mutex};
  Nanoseconds time = 0;
  for (const Stream& stream : state.streams) {
    if (std::cmp_equal(stream.device, current_device())) time = std::max(time, stream.busy_until);
  }
  return time;
}

Nanoseconds launch(Stream& stream, const Work& work) {
  const std::scoped_lock lock{state.mutex};
  if (stream.capture != nullptr) {
    Work& node = stream.capture->emplace_back(&stream, work).second;
    node.node = ++state.last_node;
    node.after = std::exchange(stream.captured_nodes, {node.node});
    for (const std::uint64_t other : node.after)
      tell_of_nodes(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED, node.node, other);
    return 0;
  }
  const Nanoseconds start = std::max(now() + launch_latency, ready_time(stream) + 1000);
  stream.busy_until = start + work.duration;
  if (work.is_kernel) state.kernels.at(stream.device).emplace_back(start, stream.busy_until);
  if (state.complete != nullptr)
    state.activities.push_back({stream.busy_until, work.record(start, stream, own_correlation),
                                work.record(0, stream, own_correlation)});
  return stream.busy_until;
}

void report(std::vector<std::uint8_t> record) {
  const std::scoped_lock lock{state.mutex};
  state.activities.push_back({0, std::move(record)});
}

int call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters,
         const std::function<int()>& body) {
  int result = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = parameters,
                          .functionReturnValue = &result,
                          .context = context_of(static_cast<std::uint32_t>(current_device())),
                          .correlationId = __atomic_add_fetch(&state.last_correlation, 1, __ATOMIC_RELAXED)};
  const auto tell = [&] {
    if (state.callback != nullptr && state.enabled_calls.contains({domain, id}))
      state.callback(nullptr, domain, id, &data);
  };
  const std::uint32_t outer = std::exchange(own_correlation, data.correlationId);
  tell();
  load_tool();
  result = body();
  data.callbackSite = CUPTI_API_EXIT;
  tell();
  own_correlation = outer;
  return result;
}

std::uint32_t correlation() {
  return own_correlation;
}

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter)
extern "C" {

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (has_fault("other_client")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state.callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  state.enabled_calls.emplace(domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, std::uint32_t* id) {
  *id = reinterpret_cast<Stream*>(context)->device;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, std::uint32_t* id) {
  *id = reinterpret_cast<Stream*>(context)->context();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream handle, std::uint8_t is_per_thread,
                               std::uint32_t* id) {
  const Stream& stream = stream_of(handle == nullptr && is_per_thread != 0 ? CU_STREAM_PER_THREAD : handle);
  *id = stream.id;
  return context == context_of(stream) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_STREAM;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = std::bit_cast<std::uint64_t>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  const Nanoseconds before = now();
  const Nanoseconds own = clock();
  state.has_clock = before <= own && own <= now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state.request = request;
  state.complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const std::scoped_lock lock{state.mutex};
  state.enabled_kinds.insert(kind);
  return state.has_clock && kind != CUPTI_ACTIVITY_KIND_KERNEL ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_COMPATIBLE;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       std::uint32_t) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  const std::scoped_lock lock{state.mutex};
  *dropped = std::exchange(state.dropped, 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  if (has_fault("fatal_flush") && flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) std::abort();
  std::vector<std::vector<std::uint8_t>> records;
  std::unique_lock lock{state.mutex};
  std::erase_if(state.activities, [&](Activity& activity) {
    const bool has_ended = activity.end <= now();
    if (!has_ended && flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) return false;
    if (state.enabled_kinds.contains(reinterpret_cast<const CUpti_Activity*>(activity.record.data())->kind))
      records.push_back(std::move(has_ended ? activity.record : activity.untimed_record));
    return true;
  });
  if (has_fault("dropped_records") && !records.empty()) {
    records.pop_back();
    ++state.dropped;
  }
  lock.unlock();
  if (!has_fault("stolen_buffers")) deliver(std::move(records));
  return CUPTI_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* given = std::getenv("SIMULATED_DRIVER");
  *version = given != nullptr ? std::stoi(given) : CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  std::snprintf(name, static_cast<std::size_t>(room), "Simulated GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::memcpy(uuid, "\x01\x23\x45\x67\x89\xab\xcd\xef\x10\x32\x54\x76\x98\xba\xdc", sizeof *uuid);
  uuid->bytes[15] = static_cast<char>(device);
  return CUDA_SUCCESS;
}

int nvmlInit_v2() {
  if (has_fault("stalled_nvml")) std::this_thread::sleep_for(std::chrono::minutes{10});
  return 0;
}

const char* nvmlErrorString(int result) {
  return result == 3 ? "Not Supported" : "Not Found";
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  for (const unsigned ordinal : {0, 1}) {
    *device = &state.kernels.at(ordinal);
    if (uuid == "GPU-01234567-89ab-cdef-1032-547698badc0" + std::to_string(ordinal)) return 0;
  }
  return 6;
}

/// 50 W, and 250 W more for each kernel. The counter moves every 30 ms.
int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  const std::scoped_lock lock{state.mutex};
  const Nanoseconds time = now() / 30'000'000 * 30'000'000;
  Nanoseconds in_kernels = 0;
  for (const auto& [start, end] : *static_cast<decltype(state.kernels)::value_type*>(device))
    in_kernels += std::min(end, time) - std::min(start, time);
  *millijoules = (50 * time + 250 * in_kernels) / 1'000'000;
  return has_fault("no_energy") ? 3 : 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-named-parameter)

}  // namespace simulated
