// The driver loads the library that CUDA_INJECTION64_PATH names, and calls this from inside cuInit.

#include "probe/api_call.hpp"
#include "probe/counting.hpp"
#include "probe/cuda/activities.hpp"
#include "probe/cuda/calls.hpp"
#include "probe/cuda/streams.hpp"
#include "probe/energy/nvml.hpp"
#include "probe/poller.hpp"
#include "probe/session.hpp"
#include "probe/silent_runtimes.hpp"

namespace hetscope::probe::cuda {
namespace {

/// Flushing at intervals is allowed, but with CUPTI 13.0 it makes the launches of JAX's graphs fail.
void poll(bool is_last) {
  describe_new_devices();
  if (is_last) flush_activities(true);
}

constinit Poller poller{poll, 5s};

/// Returns why it could not, or null.
const char* start() {
  if (const counters::Module* module = counting()) {
    module->start_cuda();
    return "CUPTI cannot trace kernels while it counts them";
  }
  if (const char* fault = load_cupti()) return fault;
  CUpti_SubscriberHandle subscriber = nullptr;
  // Subscribing comes first, since it is how clients find each other.
  if (const CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_call, nullptr); result != CUPTI_SUCCESS)
    return describe(result);
  if (const CUptiResult result = start_activities(); result != CUPTI_SUCCESS) {
    cupti.cuptiUnsubscribe(subscriber);
    return describe(result);
  }
  enable_calls(subscriber);
  poller.start();
  energy::prepare_for_gpus();
  return nullptr;
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  const KeepErrno keep;
  if (has_heard_from_cuda.exchange(true) || this_thread() == nullptr) return 1;
  if (const char* fault = start()) notice(format::Problem::cuda_unrecorded, fault);
  return 1;  // anything else would fail cuInit
}

}  // namespace hetscope::probe::cuda
