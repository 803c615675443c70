// CUPTI calls back before and after each launch. The rehearsals run in the first call, and the counters of
// the program's own launch are read in the second.
//
// A kernel that shares memory with the host may wait for it, and under the counters that would hang. So its
// first launch is a trial: it runs uncounted, and only if it ends by itself is it undone and counted.

#include <algorithm>
#include <span>

#include "counters/nvidia.hpp"
#include "kernel_replay/cuda/callback_trial.hpp"
#include "kernel_replay/cuda/checkpoint.hpp"
#include "kernel_replay/cuda/launch.hpp"
#include "kernel_replay/cuda/surroundings.hpp"
#include "kernel_replay/cuda/waiting.hpp"
#include "kernel_replay/passes.hpp"
#include "kernel_replay/session.hpp"
#include "kernel_replay/sources.hpp"
#include "kernel_replay/threads.hpp"

namespace hetscope::kernel_replay {
namespace cuda {
namespace {

using counters::cupti;
using Reach = Surroundings::Reach;

/// Times a launch where the counters cannot.
class Stopwatch {
 public:
  Stopwatch() {
    for (CUevent* event : {&begin_, &end_}) driver().cuEventCreate(event, CU_EVENT_DEFAULT);
  }

  void start(CUstream stream) { driver().cuEventRecord(begin_, stream_ = stream); }

  void stop() { driver().cuEventRecord(end_, stream_); }

  /// Waits for the device. None if that has failed.
  std::optional<Duration> read() {
    float milliseconds = 0;
    if (driver().cuCtxSynchronize() != CUDA_SUCCESS ||
        driver().elapsed_time(&milliseconds, begin_, end_) != CUDA_SUCCESS)
      return std::nullopt;
    return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>{milliseconds});
  }

 private:
  CUevent begin_ = nullptr;
  CUevent end_ = nullptr;
  CUstream stream_ = nullptr;
};

/// Of the current context.
Device open_device(CUcontext context) {
  CUdevice ordinal = 0;
  std::array<char, 256> name{};
  driver().cuCtxGetDevice(&ordinal);
  driver().cuDeviceGetName(name.data(), name.size(), ordinal);
  return {name.data(), counters::open_nvidia(context, ordinal)};
}

struct Context {
  explicit Context(CUcontext handle) : device(open_device(handle)) {}

  Device device;
  std::optional<Stopwatch> stopwatch;  ///< made when no capture forbids it
};

struct State {
  std::recursive_mutex turns;  ///< held from the begin of a launch to its end
  Surroundings surroundings;
  std::map<CUcontext, Context> contexts;
  std::set<CUcontext> launching_contexts;
  std::map<CUcontext, CUevent> collectives;  ///< each follows its context's last one
  std::map<CUcontext, OpenWork> open_work;
  std::set<std::string> passed_trial;  ///< kernels' symbols
};
State& state = *new State;

class Checkpointed : public Replayable {
 public:
  Checkpointed(const Launch& launch, CUcontext context, std::string symbol, Stopwatch& stopwatch)
      : launch_(launch), context_(context), symbol_(std::move(symbol)), stopwatch_(stopwatch) {}

  [[nodiscard]] bool needs_trial() const {
    return reach_ != Reach::none && !state.passed_trial.contains(symbol_);
  }

  std::string obstacle() override {
    if (forbids_replay) return "the program forbids its replay";
    if (state.surroundings.reaches_peers)
      return "the process can write to a peer's memory, which cannot be restored";
    if (reach_ == Reach::pageable)
      return "an argument may lead to the host's pageable memory, which cannot be restored";
    if ((reach_ != Reach::none || !state.surroundings.managed.empty()) && has_other_threads())
      return shared_with_threads;
    return state.surroundings.printers.contains(symbol_)
               ? "its module calls printf, which would print in each pass"
               : "";
  }
  void save() override {
    if (checkpoint_) return;
    std::map<CUdeviceptr, std::size_t> shared = state.surroundings.managed;
    // Other threads fill pinned memory for their copies, so it is left alone if no argument leads there.
    const auto& pinned = state.surroundings.pinned;
    if (!pinned.empty() && !has_other_threads()) shared.insert(pinned.begin(), pinned.end());
    checkpoint_ = std::make_unique<Checkpoint>(context_, shared);
  }
  void restore() override { checkpoint_->restore(); }

  std::optional<Duration> run() override {
    stopwatch_.start(launch_.shape.hStream);
    if (launch_.repeat() != CUDA_SUCCESS) return std::nullopt;
    stopwatch_.stop();
    return stopwatch_.read();
  }

 private:
  Launch launch_;
  Reach reach_ = state.surroundings.reach_of(launch_);
  CUcontext context_;
  std::string symbol_;
  Stopwatch& stopwatch_;
  std::unique_ptr<Checkpoint> checkpoint_;
};

/// A launch between its two callbacks.
struct Open {
  std::unique_lock<std::recursive_mutex> turn{state.turns};
  CUpti_CallbackId call = 0;
  std::string name;
  std::optional<Passes> passes;    ///< none if it is filtered out
  Stopwatch* stopwatch = nullptr;  ///< null if it is not waited for
  std::string symbol;
  CUstream stream = nullptr;
  bool is_collective = false;
  std::unique_ptr<Checkpointed> trial;
  std::string obstacle;  ///< to repeating the trial
};
thread_local std::unique_ptr<Open> open_launch;

bool is_captured(const Launch& launch) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return state.surroundings.captures > 0 &&
         (driver().cuStreamIsCapturing(launch.shape.hStream, &status) != CUDA_SUCCESS ||
          status != CU_STREAM_CAPTURE_STATUS_NONE);
}

/// In a process with one context, the peers are other processes, and a wait holds none of them up.
bool may_await_own_peer(CUcontext context) {
  return state.launching_contexts.size() > 1 && state.collectives.contains(context) &&
         driver().cuEventQuery(state.collectives[context]) == CUDA_ERROR_NOT_READY;
}

void note_collective(CUcontext context, CUstream stream) {
  CUevent& event = state.collectives[context];
  if (event == nullptr) driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  driver().cuEventRecord(event, stream);
}

std::string why_not_to_wait(CUcontext context, const Open& open) {
  if (state.surroundings.captures > 0) return "another stream is being captured, which a wait would break";
  if (!is_free_in_callbacks(context))
    return "the driver is locked while CUPTI calls back, so a replay would hang";
  if (open.is_collective)
    return "the kernel talks to its peers, and may wait for a launch that is yet to come";
  if (may_await_own_peer(context)) return "a kernel that talks to its peers has not ended";
  if (Session::get().may_be_waiting(open.name)) return kernel_may_wait;
  return state.open_work[context].await() ? "" : earlier_work_may_wait;
}

void begin(const Launch& launch, const CUpti_CallbackData& call, Open& open) {
  if (is_captured(launch) || call.context == nullptr) return;
  open.symbol = call.symbolName != nullptr ? call.symbolName : "kernel";
  open.name = name_of_kernel(open.symbol);
  open.stream = launch.shape.hStream;
  open.is_collective =
      open.symbol.find("nccl") != std::string::npos || open.symbol.find("nvshmem") != std::string::npos;
  state.launching_contexts.insert(call.context);
  const std::uint64_t number = Session::get().take_number(open.name);
  if (number == 0) return;
  Context& context = state.contexts.try_emplace(call.context, call.context).first->second;
  Passes& passes = open.passes.emplace(
      context.device, counters::Entry{.launch = number, .items = launch.items(), .group = launch.group()});
  if (std::string why = why_not_to_wait(call.context, open); !why.empty())
    return passes.forgo(std::move(why));

  driver().cuCtxSynchronize();
  open.stopwatch = context.stopwatch ? &*context.stopwatch : &context.stopwatch.emplace();
  auto checkpointed = std::make_unique<Checkpointed>(launch, call.context, open.symbol, *open.stopwatch);
  if (checkpointed->needs_trial()) {
    open.obstacle = checkpointed->obstacle();
    try {
      if (open.obstacle.empty()) checkpointed->save();
    } catch (const std::runtime_error& error) {
      open.obstacle = error.what();
    }
    open.trial = std::move(checkpointed);
  } else {
    passes.rehearse(*checkpointed);
    passes.start();
  }
  open.stopwatch->start(open.stream);
}

/// Returns the time of the pass that the launch ends with.
std::optional<Duration> end_trial(CUcontext context, Passes& passes, const Open& open) {
  OpenWork& work = state.open_work[context];
  work.add(open.stream);
  if (!work.await()) {
    Session::get().note_as_waiting(open.name);
    passes.forgo(kernel_may_wait);
    return std::nullopt;
  }
  const std::optional<Duration> time = open.stopwatch->read();
  if (time) state.passed_trial.insert(open.symbol);
  if (!time || !open.obstacle.empty()) {
    passes.forgo(time ? open.obstacle : "the kernel failed");
    return time;
  }
  try {
    open.trial->restore();
  } catch (const std::runtime_error& error) {
    abort_for_wrong_data(error.what());
  }
  passes.rehearse(*open.trial);
  passes.start();
  const std::optional<Duration> last = open.trial->run();
  if (!last) abort_for_wrong_data("the kernel could not be launched again");
  return last;
}

void end(const CUpti_CallbackData& call, Open& open) {
  if (open.name.empty()) return;
  const bool may_call = state.surroundings.captures > 0 || is_free_in_callbacks(call.context);
  const bool has_failed = *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS;
  std::optional<Duration> time;
  if (open.is_collective && may_call) {
    note_collective(call.context, open.stream);
  } else if (open.passes && open.stopwatch != nullptr) {
    open.stopwatch->stop();
    time = open.trial && !has_failed ? end_trial(call.context, *open.passes, open) : open.stopwatch->read();
  } else if (state.surroundings.captures == 0 && may_call) {
    state.open_work[call.context].add(open.stream);
  }
  if (open.passes) open.passes->stop(time);
  if (has_failed) return Session::get().return_number(open.name);
  if (open.passes) Session::get().add(open.name, std::move(*open.passes).finish());
}

void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (std::exchange(makes_own_calls, true)) return;
  const std::unique_ptr<bool, void (*)(bool*)> reset{&makes_own_calls, [](bool* flag) { *flag = false; }};
  const bool is_begin = call.callbackSite == CUPTI_API_ENTER;
  if (open_launch) {
    if (is_begin || id != open_launch->call) return;
    const auto close = [](void* /*unused*/) { open_launch.reset(); };
    const std::unique_ptr<void, decltype(close)> closer{open_launch.get(), close};
    return end(call, *open_launch);
  }
  if (const std::optional<Launch> launch = launch_in(id, call.functionParams)) {
    if (!is_begin) return;  // counting began during it
    open_launch = std::make_unique<Open>();
    open_launch->call = id;
    return begin(*launch, call, *open_launch);
  }
  if (is_begin) return;
  const std::scoped_lock turn{state.turns};
  if (const std::optional<CUstream> stream = OpenWork::stream_of(id, call.functionParams); !stream) {
    state.surroundings.note(id, call);
  } else if (state.surroundings.captures == 0 && is_free_in_callbacks(call.context)) {
    state.open_work[call.context].add(*stream);
  }
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const std::scoped_lock turn{state.turns};
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
    return state.surroundings.note(
        *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor));
  state.contexts.erase(resource.context);
  state.launching_contexts.erase(resource.context);
  state.collectives.erase(resource.context);
  state.open_work.erase(resource.context);
  if (!state.contexts.empty()) return;
  state.surroundings.managed.clear();
  state.surroundings.pinned.clear();
}

void on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) try {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) on_driver_call(id, *static_cast<const CUpti_CallbackData*>(data));
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
} catch (const std::exception& error) {
  static std::once_flag once;
  std::call_once(once, say, std::string{"CUDA's kernels are not all counted: "} + error.what());
}

void subscribe() try {
  const counters::Cupti& api = cupti();
  CUpti_SubscriberHandle subscriber = nullptr;
  api.check(api.cuptiSubscribe(&subscriber, on_callback, nullptr));
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING})
    api.check(api.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id));
  using Calls = std::span<const CUpti_CallbackId>;
  for (const Calls calls : std::to_array<Calls>(
           {launch_calls, Surroundings::calls, OpenWork::calls, OpenWork::per_thread_calls})) {
    for (const CUpti_CallbackId id : calls)
      api.check(api.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
  }
} catch (const std::runtime_error& error) {
  say(std::string{"CUDA's kernels are not counted: "} + error.what());
}

}  // namespace
}  // namespace cuda

void start_cuda() {
  static std::once_flag once;
  std::call_once(once, cuda::subscribe);
}

}  // namespace hetscope::kernel_replay
