#include "kernel_replay/cuda/callback_trial.hpp"

#include <pthread.h>

#include <future>
#include <thread>

#include "kernel_replay/session.hpp"

namespace hetscope::kernel_replay::cuda {
namespace {

void record_an_event(CUcontext context) {
  makes_own_calls = true;
  pthread_setname_np(pthread_self(), "hetscope");
  CUevent event = nullptr;
  driver().cuCtxSetCurrent(context);
  if (driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return;
  driver().cuEventRecord(event, CU_STREAM_PER_THREAD);
  driver().cuEventDestroy(event);
}

}  // namespace

bool is_free_in_callbacks(CUcontext context) {
  static const bool is_free = [&] {
    std::packaged_task trial{record_an_event};
    const std::future<void> done = trial.get_future();
    std::thread{std::move(trial), context}.detach();
    return done.wait_for(Session::get().request().patience) == std::future_status::ready;
  }();
  return is_free;
}

}  // namespace hetscope::kernel_replay::cuda
