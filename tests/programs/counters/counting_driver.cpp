#include "counting_driver.hpp"

#include <cupti.h>
#include <cupti_checkpoint.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Memory = std::map<char*, std::vector<char>>;

struct State {
  CUpti_CallbackFunc callback = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;
  std::uint32_t correlation = 0;
  std::map<char*, std::size_t> device_memory;
  std::map<char*, std::size_t> managed_memory;
  std::map<char*, std::size_t> pinned_memory;
  const int* awaited = nullptr;
  Memory checkpoint;
  CUstream captured = nullptr;
  std::size_t passes = 0;  ///< of the configuration; zero if there is none
  bool is_profiling = false;
  std::size_t ranges = 0;
};
State& state = *new State;
std::atomic<int> open_callbacks = 0;

CUcontext context() {
  return reinterpret_cast<CUcontext>(&state);
}

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("SIMULATED_FAULT");
  return fault != nullptr && fault == name;
}

void tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  ++open_callbacks;
  if (state.enabled.contains({domain, id})) state.callback(nullptr, domain, id, data);
  --open_callbacks;
}

template <class Parameters>
CUresult call(CUpti_CallbackId id, const Parameters& parameters, const std::function<CUresult()>& body,
              const char* symbol = nullptr) {
  CUresult result = CUDA_SUCCESS;
  if (open_callbacks == 0) ++state.correlation;  // a call within another shares its id
  CUpti_CallbackData data{CUPTI_API_ENTER, "", &parameters, &result,          symbol,
                          context(),       1,  nullptr,     state.correlation};
  tell(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  result = body();
  data.callbackSite = CUPTI_API_EXIT;
  tell(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return result;
}

Memory copy_of(const std::map<char*, std::size_t>& allocations) {
  Memory copy;
  for (const auto& [begin, bytes] : allocations) copy[begin].assign(begin, begin + bytes);
  return copy;
}

void put_back(const Memory& copy) {
  for (const auto& [begin, content] : copy) std::ranges::copy(content, begin);
}

bool is_waiting() {
  return state.awaited != nullptr && *state.awaited == 0;
}

CUresult run(CUfunction kernel, void** arguments, unsigned threads, CUstream stream) {
  if (threads > 1024) return CUDA_ERROR_INVALID_VALUE;
  if (stream != nullptr && stream == state.captured) return CUDA_SUCCESS;
  if (kernel->awaited != nullptr) state.awaited = kernel->awaited;
  if (state.is_profiling && is_waiting()) std::abort();  // in place of a hang
  Memory before = copy_of(state.device_memory);
  before.merge(copy_of(state.managed_memory));
  before.merge(copy_of(state.pinned_memory));
  for (std::size_t pass = 1; state.is_profiling && pass < state.passes; ++pass) {
    kernel->run(arguments);
    put_back(before);
  }
  kernel->run(arguments);
  state.ranges += state.is_profiling ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult allocate(std::map<char*, std::size_t>& kind, CUdeviceptr* address, std::size_t bytes) {
  char* memory = new char[bytes]{};  // NOLINT(misc-const-correctness): it is a key
  kind[memory] = bytes;
  *address = std::bit_cast<CUdeviceptr>(memory);
  return CUDA_SUCCESS;
}

double value_of(std::string_view metric) {
  const auto has = [&](std::string_view part) { return metric.find(part) != std::string_view::npos; };
  if (has("hfma2")) return 3;  // as in any kernel on an H100
  if (has("tensor")) return has_fault("tensor_cores") ? 8 : 3;
  if (has(".ratio")) return 8;
  return has("pct") ? 25 : 1000;
}

CUptiResult expect(bool is_in_order) {
  return is_in_order ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-non-const-parameter)
#define SUCCEEDS(name, ...)    \
  CUresult name(__VA_ARGS__) { \
    return CUDA_SUCCESS;       \
  }
SUCCEEDS(cuCtxSetCurrent, CUcontext)
SUCCEEDS(cuCtxGetDevice, CUdevice*)
SUCCEEDS(cuDevicePrimaryCtxRetain, CUcontext*, CUdevice)
SUCCEEDS(cuEventCreate, CUevent*, unsigned)
SUCCEEDS(cuEventDestroy, CUevent)

CUresult cuEventRecord(CUevent, CUstream) {
  while (has_fault("locked_in_callbacks") && open_callbacks > 0) std::this_thread::yield();
  return CUDA_SUCCESS;
}
CUresult cuInit(unsigned) {
  const char* tool = std::getenv("CUDA_INJECTION64_PATH");
  if (tool != nullptr) reinterpret_cast<int (*)()>(dlsym(dlopen(tool, RTLD_NOW), "InitializeInjection"))();
  return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  std::snprintf(name, static_cast<std::size_t>(room), "Counting GPU");
  return CUDA_SUCCESS;
}
CUresult cuCtxSynchronize() {
  if (state.captured != nullptr || is_waiting()) std::abort();
  return CUDA_SUCCESS;
}
// As in drivers before CUDA 12.8, there is no later version.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent) {
  *milliseconds = 0.5F;
  return CUDA_SUCCESS;
}
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  std::memcpy(std::bit_cast<void*>(to), std::bit_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return allocate(state.device_memory, address, bytes);
}
CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, cuMemAllocManaged_params{address, bytes, flags},
              [&] { return allocate(state.managed_memory, address, bytes); });
}
CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned flags) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, cuMemHostAlloc_params{address, bytes, flags},
              [&] { return allocate(state.pinned_memory, reinterpret_cast<CUdeviceptr*>(address), bytes); });
}
CUresult cuEventQuery(CUevent) {
  return is_waiting() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  state.awaited = std::bit_cast<const int*>(address);
  return call(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2,
              cuStreamWaitValue32_v2_params{stream, address, value, flags}, [] { return CUDA_SUCCESS; });
}
CUresult cuFuncGetParamInfo(CUfunction, std::size_t index, std::size_t* offset, std::size_t* size) {
  *size = sizeof(void*);
  *offset = index * *size;
  return index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) {
  *value = has_fault("pageable_access") ? 1 : 0;
  return CUDA_SUCCESS;
}
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr address) {
  auto* const begin = std::bit_cast<char*>(address);
  return state.device_memory.contains(begin) || state.managed_memory.contains(begin) ||
                 state.pinned_memory.contains(begin)
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuCtxEnablePeerAccess(CUcontext, unsigned) {
  return call(CUPTI_DRIVER_TRACE_CBID_cuCtxEnablePeerAccess, 0, [] { return CUDA_SUCCESS; });
}
CUresult cuModuleLoadData(CUmodule*, const void* image) {
  std::string cubin = static_cast<const char*>(image);
  std::ranges::replace(cubin, ' ', '\0');
  CUpti_ModuleResourceData module{1, cubin.size(), cubin.data()};
  const CUpti_ResourceData data{.context = context(), .resourceDescriptor = &module};
  tell(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
  return CUDA_SUCCESS;
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  state.captured = stream;
  return call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, 0, [] { return CUDA_SUCCESS; });
}
CUresult cuStreamEndCapture(CUstream, CUgraph*) {
  state.captured = nullptr;
  return call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, 0, [] { return CUDA_SUCCESS; });
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  *status = stream == state.captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}
CUresult cuLaunchKernel(CUfunction kernel, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y,
                        unsigned z, unsigned shared, CUstream stream, void** arguments, void** extra) {
  return call(
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
      cuLaunchKernel_params{kernel, gx, gy, gz, x, y, z, shared, stream, arguments, extra},
      [&] { return run(kernel, arguments, x * y * z, stream); }, kernel->symbol);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* shape, CUfunction kernel, void** arguments, void** extra) {
  return call(
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, cuLaunchKernelEx_params{shape, kernel, arguments, extra},
      [&] { return run(kernel, arguments, shape->blockDimX, shape->hStream); }, kernel->symbol);
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "CUPTI_ERROR_OF_THE_STAND_IN";
  return CUPTI_SUCCESS;
}
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  state.callback = callback;
  return has_fault("other_client") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  state.enabled.emplace(domain, id);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* asked) {
  asked->pChipName = "GH100";
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params*) {
  return has_fault("no_privilege") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}
CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* asked) {
  asked->counterDataSize = 1;
  return expect(asked->numMetrics > 0 && asked->maxNumOfRanges == 1);
}
CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params*) {
  state.ranges = 0;
  return expect(!state.is_profiling);
}
CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* given) {
  CUpti_Profiler_Host_GetNumOfPasses_Params asked{CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE,
                                                  nullptr, given->configSize,
                                                  const_cast<std::uint8_t*>(given->pConfig)};
  cuptiProfilerHostGetNumOfPasses(&asked);
  state.passes = asked.numOfPasses;
  return expect(given->range == CUPTI_AutoRange && given->replayMode == CUPTI_KernelReplay);
}
CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params*) {
  return expect(state.passes > 0 && !std::exchange(state.is_profiling, true));
}
CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params*) {
  return expect(std::exchange(state.is_profiling, false));
}
CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params*) {
  return expect(!state.is_profiling);
}
CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params* asked) {
  asked->numTotalRanges = state.ranges;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* asked) {
  std::transform(asked->ppMetricNames, asked->ppMetricNames + asked->numMetrics, asked->pMetricValues,
                 value_of);
  return CUPTI_SUCCESS;
}

namespace NV::Cupti::Checkpoint {
CUptiResult cuptiCheckpointSave(CUpti_Checkpoint* /*unused*/) {
  state.checkpoint = copy_of(state.device_memory);
  return has_fault("no_room") ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}
CUptiResult cuptiCheckpointRestore(CUpti_Checkpoint* /*unused*/) {
  put_back(state.checkpoint);
  return expect(!state.is_profiling);
}
CUptiResult cuptiCheckpointFree(CUpti_Checkpoint* /*unused*/) {
  state.checkpoint.clear();
  return CUPTI_SUCCESS;
}
}  // namespace NV::Cupti::Checkpoint
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-non-const-parameter)
