#include "kernel_replay/opencl/traffic.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <deque>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "kernel_replay/opencl/objects.hpp"
#include "kernel_replay/opencl/waiting.hpp"
#include "kernel_replay/session.hpp"

namespace hetscope::kernel_replay::opencl {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Callbacks may add commands whose callbacks add more, for ever.
constexpr int most_rounds = 3;
/// A callback that runs for longer may be waiting for the launching thread, and one that is later never
/// comes.
constexpr auto patience = 1s;
constexpr const char* busy_callbacks = "the program's callbacks are at work";

struct Callback {
  void (*function)(cl_event, cl_int, void*);
  void* data;
  cl_event event;  ///< retained
  std::optional<Clock::time_point>
      since;  ///< when it began to run, or else when its event was seen to have ended
  bool is_running = false;
  bool is_given_up = false;
};

struct Traffic {
  std::shared_timed_mutex gate;
  std::atomic<int> waiting_standstills = 0;
  std::atomic<int> talkers = 0;
  std::mutex mutex;
  std::set<cl_command_queue> used_queues;        ///< each is retained
  std::set<cl_event> open_user_events;           ///< likewise
  std::map<std::uintptr_t, Callback> callbacks;  ///< by a rising number
  std::uintptr_t last_callback = 0;
  std::mutex launches_mutex;
  std::deque<std::pair<OwnedEvent, Patience>> launches;  ///< that nobody has waited for, the oldest first
};
Traffic& traffic = *new Traffic;

/// A callback runs on the runtime's own thread, which must never wait.
thread_local bool is_in_callback = false;

/// On the oldest launch that has not ended.
Patience::Verdict look_at_launches() {
  const std::scoped_lock lock{traffic.launches_mutex};
  for (; !traffic.launches.empty(); traffic.launches.pop_front()) {
    auto& [event, own_patience] = traffic.launches.front();
    if (const auto verdict = own_patience.look_at(event.get()); verdict != Patience::Verdict::ended)
      return verdict;
  }
  return Patience::Verdict::ended;
}

bool has_launches() {
  return look_at_launches() != Patience::Verdict::ended;
}

std::string obstacle_now() {
  if (is_in_callback) return "it was launched from a callback, which must not wait";
  if (traffic.talkers > 0) return "a kernel that shares memory with the running host has not ended";
  if (look_at_launches() == Patience::Verdict::give_up) return earlier_work_may_wait;
  const std::scoped_lock lock{traffic.mutex};
  // One that only we hold can neither be set nor be waited for.
  const auto is_in_use = [](cl_event event) {
    return info<cl_uint>(real.clGetEventInfo, CL_EVENT_REFERENCE_COUNT, event) != 1;
  };
  if (std::ranges::any_of(traffic.open_user_events, is_in_use))
    return "a user event is open, which the host may set only after the launch";
  const auto is_stuck = [](const auto& entry) {
    return entry.second.is_running && entry.second.since < Clock::now() - patience;
  };
  return std::ranges::any_of(traffic.callbacks, is_stuck) ? busy_callbacks : "";
}

/// Of those up to that number. Some runtimes never call back for a command that has failed.
bool has_callbacks(std::uintptr_t last = ~std::uintptr_t{0}) {
  const std::scoped_lock lock{traffic.mutex};
  for (auto& [number, callback] : traffic.callbacks) {
    if (number > last) break;
    if (!callback.since &&
        info<cl_int>(real.clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, callback.event) < 0)
      callback.since = Clock::now();
    callback.is_given_up |=
        !callback.is_running && callback.since && *callback.since < Clock::now() - patience;
    if (!callback.is_given_up) return true;
  }
  return false;
}

/// A runtime may finish a queue only after its callbacks, so these are awaited first, in a way that can end.
std::string drain() {
  for (int round = 0; round < most_rounds; ++round) {
    std::unique_lock lock{traffic.mutex};
    const std::set<cl_command_queue> queues = traffic.used_queues;
    const std::uintptr_t last = traffic.last_callback;
    lock.unlock();
    for (cl_command_queue queue : queues) real.clFlush(queue);  // one may wait for another
    for (auto nap = 20us; has_callbacks(last) || has_launches(); nap = std::min(nap + nap / 4, 2000us)) {
      if (std::string obstacle = obstacle_now(); !obstacle.empty()) return obstacle;
      std::this_thread::sleep_for(nap);
    }
    if (has_callbacks()) continue;
    if (std::string obstacle = obstacle_now(); !obstacle.empty()) return obstacle;
    lock.lock();
    const std::set<cl_command_queue> used = std::exchange(traffic.used_queues, {});
    lock.unlock();
    for (cl_command_queue queue : used) {
      real.clFinish(queue);
      real.clReleaseCommandQueue(queue);
    }
    return {};
  }
  return busy_callbacks;
}

template <auto Function, class Result, class... Arguments>
Result enqueue(cl_command_queue queue, Arguments... arguments) {
  const Passage passage{queue};
  return (real.*Function)(queue, arguments...);
}

template <auto... Functions>
void hook_commands(cl_icd_dispatch& table) {
  ((table.*Functions = enqueue<Functions>), ...);
}

/// Where it may, it lets the queue go now, as the program expects.
cl_int release_queue(cl_command_queue queue) {
  const Passage passage{queue};  // or a standstill might be about to use it
  const bool may_wait = obstacle_now().empty() && !has_callbacks() && !has_launches();
  std::unique_lock lock{traffic.mutex};
  const bool is_held = may_wait && traffic.used_queues.erase(queue) > 0;
  lock.unlock();
  if (is_held) {
    real.clFinish(queue);
    real.clReleaseCommandQueue(queue);
  }
  return real.clReleaseCommandQueue(queue);
}

cl_int map_svm(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void* pointer, std::size_t bytes,
               cl_uint count, const cl_event* list, cl_event* event) {
  const Passage passage{queue};
  const cl_int status = real.clEnqueueSVMMap(queue, blocks, flags, pointer, bytes, count, list, event);
  if (status == CL_SUCCESS) count_maps(pointer, +1);
  return status;
}

cl_int unmap_svm(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* list,
                 cl_event* event) {
  const Passage passage{queue};
  const cl_int status = real.clEnqueueSVMUnmap(queue, pointer, count, list, event);
  if (status == CL_SUCCESS) count_maps(pointer, -1);
  return status;
}

/// It is code of the host, and may wait for anything.
cl_int enqueue_native(cl_command_queue queue, void (*function)(void*), void* arguments, std::size_t size,
                      cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint count,
                      const cl_event* list, cl_event* wanted) {
  const Passage passage{queue};
  cl_event event = nullptr;
  const cl_int status = real.clEnqueueNativeKernel(queue, function, arguments, size, buffer_count, buffers,
                                                   places, count, list, &event);
  if (status != CL_SUCCESS) return status;
  count_talkers(+1);
  if (real.clSetEventCallback(
          event, CL_COMPLETE, [](cl_event, cl_int, void*) { count_talkers(-1); }, nullptr) != CL_SUCCESS)
    count_talkers(-1);
  if (wanted != nullptr) *wanted = event;
  return wanted != nullptr ? status : real.clReleaseEvent(event);
}

cl_event create_user_event(cl_context context, cl_int* status) {
  cl_event event = real.clCreateUserEvent(context, status);
  const std::scoped_lock lock{traffic.mutex};
  if (event != nullptr && real.clRetainEvent(event) == CL_SUCCESS) traffic.open_user_events.insert(event);
  return event;
}

cl_int set_user_event(cl_event event, cl_int value) {
  std::unique_lock lock{traffic.mutex};
  const OwnedEvent held{value <= CL_COMPLETE && traffic.open_user_events.erase(event) > 0 ? event : nullptr};
  lock.unlock();
  return real.clSetUserEventStatus(event, value);
}

void forget_callback(std::uintptr_t number) {
  std::unique_lock lock{traffic.mutex};
  const OwnedEvent held{traffic.callbacks.extract(number).mapped().event};
  lock.unlock();
}

void call_back(cl_event event, cl_int status, void* given) {
  const auto number = std::bit_cast<std::uintptr_t>(given);
  std::unique_lock lock{traffic.mutex};
  Callback& callback = traffic.callbacks.at(number);
  callback.is_running = true;
  callback.since = Clock::now();
  lock.unlock();
  const bool was_in_callback = std::exchange(is_in_callback, true);
  callback.function(event, status, callback.data);
  is_in_callback = was_in_callback;
  forget_callback(number);
}

cl_int set_callback(cl_event event, cl_int when, void (*function)(cl_event, cl_int, void*), void* data) {
  if (function == nullptr || real.clRetainEvent(event) != CL_SUCCESS)
    return real.clSetEventCallback(event, when, function, data);
  std::unique_lock lock{traffic.mutex};
  const std::uintptr_t number = ++traffic.last_callback;
  traffic.callbacks.emplace(number, Callback{function, data, event});
  lock.unlock();
  const cl_int status = real.clSetEventCallback(event, when, call_back, std::bit_cast<void*>(number));
  if (status != CL_SUCCESS) forget_callback(number);
  return status;
}

}  // namespace

void hook_traffic(cl_icd_dispatch& table) {
  using T = cl_icd_dispatch;
  hook_commands<&T::clEnqueueReadBuffer, &T::clEnqueueWriteBuffer, &T::clEnqueueCopyBuffer,
                &T::clEnqueueFillBuffer, &T::clEnqueueReadBufferRect, &T::clEnqueueWriteBufferRect,
                &T::clEnqueueCopyBufferRect, &T::clEnqueueReadImage, &T::clEnqueueWriteImage,
                &T::clEnqueueCopyImage, &T::clEnqueueFillImage, &T::clEnqueueCopyImageToBuffer,
                &T::clEnqueueCopyBufferToImage, &T::clEnqueueMapBuffer, &T::clEnqueueMapImage,
                &T::clEnqueueUnmapMemObject, &T::clEnqueueMigrateMemObjects, &T::clEnqueueSVMMemcpy,
                &T::clEnqueueSVMMemFill, &T::clEnqueueSVMMigrateMem, &T::clEnqueueSVMFree,
                &T::clEnqueueMarker, &T::clEnqueueMarkerWithWaitList, &T::clEnqueueBarrier,
                &T::clEnqueueBarrierWithWaitList, &T::clEnqueueWaitForEvents>(table);
  table.clEnqueueSVMMap = map_svm;
  table.clEnqueueSVMUnmap = unmap_svm;
  table.clEnqueueNativeKernel = enqueue_native;
  table.clReleaseCommandQueue = release_queue;
  table.clCreateUserEvent = create_user_event;
  table.clSetUserEventStatus = set_user_event;
  table.clSetEventCallback = set_callback;
}

Passage::Passage(cl_command_queue queue) {
  // The lock alone would let threads that never pause keep a standstill out for ever.
  while (!is_in_callback && traffic.waiting_standstills > 0) std::this_thread::sleep_for(50us);
  if (!is_in_callback) lock_ = std::shared_lock{traffic.gate};
  const std::scoped_lock lock{traffic.mutex};
  if (!traffic.used_queues.contains(queue) && real.clRetainCommandQueue(queue) == CL_SUCCESS)
    traffic.used_queues.insert(queue);
}

Standstill::Standstill() : lock_(traffic.gate, std::defer_lock) {
  // A thread in a blocking call keeps its passage, and may be waiting for a user event that is yet to be
  // made.
  ++traffic.waiting_standstills;
  while ((obstacle_ = obstacle_now()).empty() && !lock_.try_lock_for(10ms)) {
  }
  --traffic.waiting_standstills;
  if (obstacle_.empty()) obstacle_ = drain();
  if (!obstacle_.empty() && lock_.owns_lock()) lock_.unlock();
}

void note_launch(cl_event event) {
  look_at_launches();  // which forgets those that have ended
  const std::scoped_lock lock{traffic.launches_mutex};
  if (real.clRetainEvent(event) == CL_SUCCESS) traffic.launches.emplace_back(event, Patience{});
}

void count_talkers(int change) {
  traffic.talkers += change;
}

}  // namespace hetscope::kernel_replay::opencl
