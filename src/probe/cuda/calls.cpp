#include "probe/cuda/calls.hpp"

#include "format/stream_records.hpp"
#include "probe/api_call.hpp"
#include "probe/cuda/activities.hpp"
#include "probe/cuda/meanings.hpp"
#include "probe/cuda/streams.hpp"

namespace hetscope::probe::cuda {
namespace {

using format::Operation;

struct Function {
  Meaning meaning;
  EntryId name;
};

/// With room for the functions of a newer CUPTI.
using Functions = std::array<Function, 2048>;
static_assert(CUPTI_DRIVER_TRACE_CBID_SIZE < 1500 && CUPTI_RUNTIME_TRACE_CBID_SIZE < 1500);
std::array<Functions, 2>* functions = nullptr;

Functions& functions_of(CUpti_CallbackDomain domain) {
  return (*functions)[domain == CUPTI_CB_DOMAIN_DRIVER_API ? 0 : 1];
}

/// The runtime calls the driver, and only the outer call is the program's.
struct Outer {
  OpenCall call;
  const Function* function = nullptr;
  std::uint32_t correlation = 0;
};
constinit thread_local Outer outer [[gnu::tls_model("initial-exec")]];

bool makes_tasks(Operation operation) {
  return operation == Operation::kernel || operation == Operation::copy || operation == Operation::fill ||
         operation == Operation::launch_graph;
}

template <class Value>
Value parameter(const CUpti_CallbackData& data, std::size_t index) {
  Value value{};
  std::memcpy(static_cast<void*>(&value),
              static_cast<const char*>(data.functionParams) + (index * sizeof(void*)),
              sizeof(Value));  // NOLINT(bugprone-sizeof-expression): handles are pointers
  return value;
}

void describe_parameters(const Meaning& meaning, const CUpti_CallbackData& data) {
  const auto use_stream = [&](std::size_t index) {
    outer.call->set_queue(stream_id(data.context, parameter<CUstream>(data, index), meaning.is_per_thread));
  };
  const auto await_event = [&](std::size_t index) {
    outer.call->describe(format::WaitList{parameter<Field>(data, index)});
  };
  switch (meaning.parameters) {
    case Parameters::none: return outer.call->set_queue(context_id(data.context));
    case Parameters::stream: return use_stream(0);
    case Parameters::event: return await_event(0);
    case Parameters::graph_and_stream: return use_stream(1);
    case Parameters::event_and_stream:
      outer.call->describe(format::Event{parameter<Field>(data, 0)});
      return use_stream(1);
    case Parameters::stream_and_event: await_event(1); return use_stream(0);
    case Parameters::context: {
      auto* chosen = parameter<CUcontext>(data, 0);
      return outer.call->set_queue(context_id(chosen != nullptr ? chosen : data.context));
    }
    case Parameters::new_stream:
    case Parameters::new_stream_and_flags: {
      static_assert(cudaStreamNonBlocking == CU_STREAM_NON_BLOCKING);
      const unsigned flags = meaning.parameters == Parameters::new_stream ? 0 : parameter<unsigned>(data, 1);
      return note_new_stream(data.context, *parameter<CUstream*>(data, 0),
                             (flags & CU_STREAM_NON_BLOCKING) != 0);
    }
  }
}

void enter(const Function& function, const CUpti_CallbackData& data) {
  if (outer.call) {
    if (makes_tasks(function.meaning.operation) && data.correlationId != outer.correlation)
      outer.call->describe(format::Correlation{data.correlationId});
    return;
  }
  ApiCall& call = outer.call.begin(function.name, function.meaning.operation);
  call.flag(format::call_uses_streams);
  if (function.meaning.blocks) call.flag(format::call_blocks);
  outer.function = &function;
  outer.correlation = data.correlationId;
  if (function.meaning.ends_context) flush_activities(false);
}

void leave(const Function& function, const CUpti_CallbackData& data) {
  // Migrations slow managed memory down while they are counted, and only some machines can count them.
  static constinit std::atomic<bool> counts_migrations = false;
  if (function.meaning.manages_memory && !counts_migrations.exchange(true)) start_migrations();
  // The call during which the probe was injected has no begin.
  if (!outer.call || outer.function != &function || outer.correlation != data.correlationId) return;

  static_assert(int{cudaErrorNotReady} == int{CUDA_ERROR_NOT_READY});
  const int result = *static_cast<const int*>(data.functionReturnValue);
  if (result == CUDA_ERROR_NOT_READY) outer.call->flag(format::call_found_unfinished);
  // A capture is over even if its end fails.
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY &&
      function.meaning.operation != Operation::end_capture) {
    outer.call->flag(format::call_failed);
  } else if (outer.call->is_recorded() && !function.meaning.ends_context) {
    outer.call->describe(format::Correlation{data.correlationId});
    describe_parameters(function.meaning, data);
  }
  outer.call.end();
}

}  // namespace

void on_call(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) return;
  const KeepErrno keep;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  (call.callbackSite == CUPTI_API_ENTER ? enter : leave)(functions_of(domain)[id], call);
}

void enable_calls(CUpti_SubscriberHandle subscriber) {
  functions = map_zeroed<std::array<Functions, 2>>();
  if (functions == nullptr) return;
  for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < functions_of(domain).size(); ++id) {
      const char* name = nullptr;
      if (cupti.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      const Meaning meaning = meaning_of(name);
      if (!meaning.is_recorded) continue;
      functions_of(domain)[id] = {meaning, intern_text(meaning.plain_name)};
      cupti.cuptiEnableCallback(1, subscriber, domain, id);
    }
  }
}

}  // namespace hetscope::probe::cuda
