#include "probe/cuda/activities.hpp"

#include <algorithm>
#include <cstdlib>

#include "format/stream_records.hpp"
#include "probe/api_call.hpp"
#include "probe/cuda/streams.hpp"

namespace hetscope::probe::cuda {
namespace {

using format::Operation;

// The versions of CUDA 12, which those of 13 only extend.
using Kernel = CUpti_ActivityKernel9;
using Copy = CUpti_ActivityMemcpy5;
using PeerCopy = CUpti_ActivityMemcpyPtoP4;
using Fill = CUpti_ActivityMemset4;
using Counter = CUpti_ActivityUnifiedMemoryCounter2;
using Overhead = CUpti_ActivityOverhead;

template <class Task>
void add(const Task& task, Operation operation, EntryId name, Field correlation, Field bytes) {
  const Field stream = stream_of_task(task.contextId, task.streamId, task.deviceId);
  if (task.graphNodeId != 0) record(format::GraphNode{task.graphNodeId});
  const bool is_timed = task.start != 0 && task.start <= task.end;
  record(format::Activity{is_timed ? task.start : 0, is_timed ? task.end - task.start : 0, correlation,
                          operation, stream, field(name), bytes});
}

Field pack(std::int32_t x, std::int32_t y, std::int32_t z) {
  return static_cast<Field>(x) | static_cast<Field>(y) << 32U | static_cast<Field>(z) << 48U;
}

void add(const Kernel& kernel) {
  record(format::Shape{
      pack(kernel.gridX, kernel.gridY, kernel.gridZ), pack(kernel.blockX, kernel.blockY, kernel.blockZ),
      kernel.registersPerThread,
      static_cast<Field>(kernel.staticSharedMemory) + static_cast<Field>(kernel.dynamicSharedMemory),
      kernel.localMemoryPerThread});
  add(kernel, Operation::kernel, intern_text(kernel.name), kernel.correlationId, 0);
}

std::pair<Operation, std::string_view> kind_of(const Copy& copy) {
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return {Operation::copy_to_device, "copy to device"};
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return {Operation::copy_to_host, "copy to host"};
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: return {Operation::copy_on_device, "copy on device"};
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return {Operation::copy_on_device, "copy to peer"};
    default: return {Operation::copy, "copy"};
  }
}

std::string_view memory_of(const Copy& copy) {
  const auto has = [&](CUpti_ActivityMemoryKind kind) {
    return copy.srcKind == kind || copy.dstKind == kind;
  };
  if (has(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)) return format::pageable_mark;
  if (has(CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) || has(CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC))
    return "(managed)";
  return has(CUPTI_ACTIVITY_MEMORY_KIND_PINNED) ? "(pinned)" : "";
}

void add(const Copy& copy) {
  const auto [operation, name] = kind_of(copy);
  const std::string_view memory = memory_of(copy);
  const EntryId text =
      memory.empty() ? intern_text(name) : intern_text((PathBuffer{} << name << " " << memory).view());
  add(copy, operation, text, copy.runtimeCorrelationId != 0 ? copy.runtimeCorrelationId : copy.correlationId,
      copy.bytes);
}

void add(const Overhead& overhead) {
  // By their numbers, since the headers of CUDA 12.0 lack the later ones.
  constexpr int module_loading = 4 << 16;
  constexpr int function_loading = 5 << 16;
  constexpr int full_command_buffer = 6 << 16;
  format::Chore chore = format::Chore::profiling;
  switch (static_cast<int>(overhead.overheadKind)) {
    case CUPTI_ACTIVITY_OVERHEAD_UNKNOWN: return;
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: chore = format::Chore::compiling; break;
    case module_loading:
    case function_loading: chore = format::Chore::loading; break;
    case full_command_buffer: chore = format::Chore::awaiting_room; break;
    default: break;
  }
  if (overhead.start == 0 || overhead.end <= overhead.start) return;
  record(format::Overhead{
      overhead.start, overhead.end - overhead.start, chore,
      overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD ? overhead.objectId.pt.threadId : 0});
}

void add(const Counter& moved, format::Migration& others) {
  const bool is_timed = moved.start != 0 && moved.start <= moved.end;
  const Field duration = is_timed ? moved.end - moved.start : 0;
  if (!is_timed || moved.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER) {
    others = {others.count + 1, others.duration + duration, others.bytes + moved.value};
    return;
  }
  Operation operation = Operation::copy_on_device;
  if (moved.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD)
    operation = Operation::copy_to_device;
  if (moved.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH)
    operation = Operation::copy_to_host;
  const EntryId device = use_device(operation == Operation::copy_to_host ? moved.srcId : moved.dstId);
  record(format::MovedPages{moved.start, duration, operation, field(device), moved.value});
}

void decode(const CUpti_Activity& activity, format::Migration& migrations) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return add(reinterpret_cast<const Kernel&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY: return add(reinterpret_cast<const Copy&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = reinterpret_cast<const PeerCopy&>(activity);
      return add(copy, Operation::copy_on_device, intern_text("copy to peer"), copy.correlationId,
                 copy.bytes);
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& fill = reinterpret_cast<const Fill&>(activity);
      return add(fill, Operation::fill, intern_text("fill"), fill.correlationId, fill.bytes);
    }
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return add(reinterpret_cast<const Overhead&>(activity));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return add(reinterpret_cast<const Counter&>(activity), migrations);
    default: return;
  }
}

void count_dropped() {
  std::size_t dropped = 0;
  if (cupti.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped > 0)
    record(format::Lost{dropped});
}

/// A buffer comes back when it is full, and a killed run loses the last. So each should fill within a second.
std::size_t next_buffer_size() {
  constexpr std::size_t smallest = std::size_t{1} << 10U;
  constexpr std::size_t largest = std::size_t{1} << 18U;
  static constinit std::atomic<Field> last_request = 0;
  static constinit std::atomic<std::size_t> size = smallest;
  const Field time = field(now());
  const bool has_filled_fast = time - last_request.exchange(time) < field(Duration{250ms});
  return size = std::clamp(has_filled_fast ? 2 * size : size / 4, smallest, largest);
}

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::size_t buffer_size = next_buffer_size();
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = *buffer != nullptr ? buffer_size : 0;
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  const KeepErrno keep;
  format::Migration migrations{};
  CUpti_Activity* activity = nullptr;
  CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
  while (used > 0 && (result = cupti.cuptiActivityGetNextRecord(buffer, used, &activity)) == CUPTI_SUCCESS)
    decode(*activity, migrations);
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) record(format::Lost{1});  // at least
  if (migrations.count > 0) record(migrations);
  std::free(buffer);
  count_dropped();
}

}  // namespace

CUptiResult start_activities() {
  cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  CUptiResult result = cupti.cuptiActivityRegisterTimestampCallback([] { return field(now()); });
  if (result == CUPTI_SUCCESS) result = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  // CUPTI_ACTIVITY_KIND_KERNEL would run one kernel at a time.
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
    if (result == CUPTI_SUCCESS) result = cupti.cuptiActivityEnable(kind);
  }
  // The manual promises correlation ids only with the records of calls, but callbacks bring them too. Those
  // records would double what a launch from PyTorch costs.
  if (result == CUPTI_SUCCESS) cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_OVERHEAD);
  return result;
}

CUptiResult start_migrations() {
  const auto counter = [](CUpti_ActivityUnifiedMemoryCounterKind kind) {
    return CUpti_ActivityUnifiedMemoryCounterConfig{
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1};
  };
  std::array counters{counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD)};
  CUptiResult result = cupti.cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size());
  if (result == CUPTI_SUCCESS) result = cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  return result;
}

void flush_activities(bool is_forced) {
  cupti.cuptiActivityFlushAll(is_forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  count_dropped();
}

}  // namespace hetscope::probe::cuda
