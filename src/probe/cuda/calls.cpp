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
    case Parameters::context_and_event:
    case Parameters::green_context_and_event:
      if (meaning.operation == Operation::marker)
        outer.call->describe(format::Event{parameter<Field>(data, 1)});
      if (meaning.operation == Operation::barrier) await_event(1);
      return outer.call->set_queue(meaning.parameters == Parameters::context_and_event
                                       ? context_id(parameter<CUcontext>(data, 0))
                                       : green_context_id(parameter<void*>(data, 0)));
    case Parameters::new_stream_and_green_context:
      return note_green_stream(parameter<void*>(data, 1), *parameter<CUstream*>(data, 0));
    case Parameters::new_stream:
    case Parameters::new_stream_and_flags: {
      static_assert(cudaStreamNonBlocking == CU_STREAM_NON_BLOCKING);
      const unsigned flags = meaning.parameters == Parameters::new_stream ? 0 : parameter<unsigned>(data, 1);
      return note_new_stream(data.context, *parameter<CUstream*>(data, 0),
                             (flags & CU_STREAM_NON_BLOCKING) != 0);
    }
  }
}

constexpr auto resource_callbacks = std::to_array<CUpti_CallbackId>(
    {CUPTI_CBID_RESOURCE_STREAM_CREATED, CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
     CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED});

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_STREAM_CREATED)
    return remember_stream(resource.context, resource.resourceHandle.stream);
  if (id == CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING) return forget_stream(resource.resourceHandle.stream);
  const auto* graph = static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  const auto id_of = [](CUgraphNode node) {
    std::uint64_t number = 0;
    return node != nullptr && cupti.cuptiGetGraphNodeId(node, &number) == CUPTI_SUCCESS ? number : 0;
  };
  const bool is_copy = id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
  if (graph != nullptr)
    record(format::GraphEdge{id_of(graph->node), id_of(is_copy ? graph->originalNode : graph->dependency),
                             Field{is_copy}});
}

/// Variables and the system's memory migrate without any allocation. Only some machines can count that.
void count_migrations(const Function& function, const CUpti_CallbackData& data) {
  static constinit std::atomic<bool> has_tried = false;
  static constinit std::atomic<CUptiResult> refusal = CUPTI_SUCCESS;
  if (!has_tried.load(std::memory_order_relaxed) && data.context != nullptr && !has_tried.exchange(true))
    refusal = start_migrations();
  if (const CUptiResult cause =
          function.meaning.manages_memory ? refusal.exchange(CUPTI_SUCCESS) : CUPTI_SUCCESS;
      cause != CUPTI_SUCCESS)
    notice(format::Problem::migrations_unrecorded, describe(cause));
}

void enter(const Function& function, const CUpti_CallbackData& data) {
  if (outer.call) {
    if (makes_tasks(function.meaning.operation) && data.correlationId != outer.correlation)
      outer.call->describe(format::Correlation{data.correlationId});
    return;
  }
  if (makes_tasks(function.meaning.operation)) count_migrations(function, data);
  ApiCall& call = outer.call.begin(function.name, function.meaning.operation);
  call.flag(format::call_uses_streams);
  if (function.meaning.blocks) call.flag(format::call_blocks);
  outer.function = &function;
  outer.correlation = data.correlationId;
  if (function.meaning.ends_context) flush_activities(false);
}

void leave(const Function& function, const CUpti_CallbackData& data) {
  count_migrations(function, data);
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
  const KeepErrno keep;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  (call.callbackSite == CUPTI_API_ENTER ? enter : leave)(functions_of(domain)[id], call);
}

void enable_calls(CUpti_SubscriberHandle subscriber) {
  functions = map_zeroed<std::array<Functions, 2>>();
  if (functions == nullptr) return;
  for (const CUpti_CallbackId id : resource_callbacks)
    cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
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
