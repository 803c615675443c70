#include "probe/cuda/streams.hpp"

#include "format/stream_records.hpp"
#include "probe/api_call.hpp"
#include "probe/energy/nvml.hpp"
#include "probe/system/libc.hpp"

namespace hetscope::probe::cuda {
namespace {

enum class Known : std::uint8_t { unused, used, described };
std::array<std::atomic<Known>, 256> devices{};

EntryId device_id(std::uint32_t ordinal) {
  return intern_handle(ordinal, "CUDA device");
}

void remember(const void* handle, std::string_view type, Field id) {
  if (const EntryId own = intern_handle(handle, type); own != EntryId::none) entry(own).value = id;
}

Field recall(const void* handle, std::string_view type) {
  return entry(intern_handle(handle, type)).value.load();
}

Field ask_for_stream(CUcontext context, CUstream stream, bool is_per_thread) {
  std::uint32_t number = 0;
  const Field own = context_id(context);
  const bool is_known =
      cupti.cuptiGetStreamIdEx(context, stream, std::uint8_t{is_per_thread}, &number) == CUPTI_SUCCESS;
  return own != 0 && is_known ? own | number : 0;
}

void note_context(std::uint32_t context, std::uint32_t device) {
  if (claim(context, "CUDA context"))
    record(format::Queue{field(now()), format::stream_id(context, 0), field(use_device(device))});
}

std::atomic<bool> has_green_streams = false;

std::atomic<Field>& green_stream(Field number) {
  return entry(intern_handle(number, "CUDA green stream")).value;
}

void describe_device(std::uint32_t ordinal) {
  std::array<char, 256> name{};
  std::array<unsigned char, sizeof(CUuuid)> uuid{};
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  decltype(&cuDeviceGet) get = nullptr;
  decltype(&cuDeviceGetName) get_name = nullptr;
  // This version tells the instances of a divided GPU apart.
  decltype(&cuDeviceGetUuid_v2) get_uuid = nullptr;
  CUdevice device = 0;
  const bool is_known = driver != nullptr && find_function(driver, "cuDeviceGet", get) &&
                        find_function(driver, "cuDeviceGetName", get_name) &&
                        find_function(driver, "cuDeviceGetUuid_v2", get_uuid) &&
                        get(&device, static_cast<int>(ordinal)) == CUDA_SUCCESS &&
                        get_name(name.data(), name.size() - 1, device) == CUDA_SUCCESS &&
                        get_uuid(reinterpret_cast<CUuuid*>(uuid.data()), device) == CUDA_SUCCESS;
  const EntryId identity = is_known ? intern_uuid(uuid) : EntryId::none;
  if (is_known)
    record(format::Device{field(device_id(ordinal)), field(intern_text(name.data())), field(identity)});
  energy::watch_gpu(device_id(ordinal), identity);
}

}  // namespace

EntryId use_device(std::uint32_t ordinal) {
  if (Known unused = Known::unused; ordinal < devices.size())
    devices[ordinal].compare_exchange_strong(unused, Known::used);
  return device_id(ordinal);
}

Field stream_of_task(std::uint32_t context, std::uint32_t stream, std::uint32_t device) {
  note_context(context, device);
  // Callbacks give a green stream its parent's context, and only the tasks give the green one.
  const Field green = has_green_streams ? green_stream(stream).load() : 0;
  return green != 0 ? green : format::stream_id(context, stream);
}

Field context_id(CUcontext context) {
  std::uint32_t number = 0;
  if (context == nullptr || cupti.cuptiGetContextId(context, &number) != CUPTI_SUCCESS) return 0;
  std::uint32_t device = 0;
  if (claim(number, "CUDA legacy stream") && cupti.cuptiGetDeviceId(context, &device) == CUPTI_SUCCESS) {
    note_context(number, device);
    record(format::Queue{.time = field(now()),
                         .id = ask_for_stream(context, nullptr, false),
                         .flags = format::queue_is_legacy});
  }
  return format::stream_id(number, 0);
}

Field stream_id(CUcontext context, CUstream stream, bool is_per_thread) {
  if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    return ask_for_stream(context, nullptr, stream == CU_STREAM_PER_THREAD);
  // A stream may belong to another context than the current one.
  const Field noted = stream != nullptr ? recall(stream, "CUDA stream") : 0;
  return noted != 0 ? noted : ask_for_stream(context, stream, is_per_thread);
}

void remember_stream(CUcontext context, CUstream stream) {
  remember(stream, "CUDA stream", ask_for_stream(context, stream, false));
}

void forget_stream(CUstream stream) {
  remember(stream, "CUDA stream", 0);
}

void note_new_stream(CUcontext context, CUstream stream, bool ignores_legacy) {
  const Field id = ask_for_stream(context, stream, false);
  remember(stream, "CUDA stream", id);
  record(format::Queue{
      .time = field(now()), .id = id, .flags = ignores_legacy ? Field{format::queue_ignores_legacy} : 0});
}

void note_green_stream(void* green_context, CUstream stream) {
  const Field id = recall(stream, "CUDA stream");
  if (id != 0) green_stream(id - format::context_of(id)) = id;
  has_green_streams = true;
  remember(green_context, "CUDA green context", format::context_of(id));
  record(format::Queue{.time = field(now()), .id = id, .flags = format::queue_ignores_legacy});
}

Field green_context_id(void* green_context) {
  return recall(green_context, "CUDA green context");
}

void describe_new_devices() {
  for (std::uint32_t ordinal = 0; ordinal < devices.size(); ++ordinal) {
    if (devices[ordinal] != Known::used) continue;
    devices[ordinal] = Known::described;
    describe_device(ordinal);
  }
}

}  // namespace hetscope::probe::cuda
