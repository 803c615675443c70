#include "importers/recording/device/streams.hpp"

namespace hetscope::recording {
namespace {

bool is_context(Field queue) {
  return queue != 0 && queue == format::context_of(queue);
}

}  // namespace

StreamAdapter::StreamAdapter(const ProcessLog& log, StreamModel& model) : model_(model) {
  for (const format::Queue& queue : log.queues) {
    if ((queue.flags & format::queue_is_legacy) != 0)
      legacy_streams_[format::context_of(queue.id)] = queue.id;
    if ((queue.flags & format::queue_ignores_legacy) != 0) ignoring_legacy_.insert(queue.id);
  }
}

StreamId StreamAdapter::id_of(Field stream) {
  const Field context = format::context_of(stream);
  const StreamId id{static_cast<ContextId>(context), static_cast<std::int64_t>(stream - context)};
  const auto legacy = legacy_streams_.find(context);
  if (legacy != legacy_streams_.end() && legacy->second != stream && !ignoring_legacy_.contains(stream))
    model_.declare_blocking(id, id_of(legacy->second));
  return id;
}

std::optional<StreamId> StreamAdapter::stream_of(const LoggedCall& call) {
  return call.queue == 0 ? std::nullopt : std::optional{id_of(call.queue)};
}

void StreamAdapter::add(const LoggedCall& call, CallId id) {
  const Field event = call.details.has(format::Kind::wait_list) ? call.wait_list().front() : 0;
  switch (call.operation) {
    case format::Operation::marker: return record_event(call);
    case format::Operation::barrier: return stream_wait(call, event);
    case format::Operation::begin_capture: return void(capturing_[call.queue] = call.queue);
    case format::Operation::end_capture: return end_capture(call.queue);
    default:
      if (!call.on_behalf_of) add_wait(call, id, event);
  }
}

void StreamAdapter::record_event(const LoggedCall& call) {
  if (const auto capture = capturing_.find(call.queue); capture != capturing_.end()) {
    captured_events_[call.event()] = capture->second;
    return;
  }
  captured_events_.erase(call.event());
  recorded_.insert(call.event());
  if (is_context(call.queue))
    return model_.record_context(static_cast<EventId>(call.event()), static_cast<ContextId>(call.queue),
                                 call.time().begin);
  model_.record(static_cast<EventId>(call.event()), stream_of(call), call.time().begin);
}

void StreamAdapter::stream_wait(const LoggedCall& call, Field event) {
  if (const auto capture = captured_events_.find(event); capture != captured_events_.end())
    capturing_[call.queue] = capture->second;
  if (capturing_.contains(call.queue) || !recorded_.contains(event)) return;
  if (is_context(call.queue))
    return model_.context_wait(static_cast<ContextId>(call.queue), static_cast<EventId>(event),
                               call.time().begin);
  model_.stream_wait(stream_of(call), static_cast<EventId>(event), call.time().begin);
}

void StreamAdapter::end_capture(Field stream) {
  for (auto* members : {&capturing_, &captured_events_})
    std::erase_if(*members, [&](const auto& member) { return member.second == stream; });
}

void StreamAdapter::add_wait(const LoggedCall& call, CallId id, Field event) {
  if (event != 0 && !recorded_.contains(event)) return;
  const auto named_event = event == 0 ? std::nullopt : std::optional{static_cast<EventId>(event)};
  const auto context =
      call.queue == 0 ? std::nullopt : std::optional{static_cast<ContextId>(format::context_of(call.queue))};
  switch (call.operation) {
    case format::Operation::test:
      return model_.query(id, named_event, stream_of(call), !call.has(format::call_found_unfinished));
    case format::Operation::wait_events: return model_.wait_for_event(id, named_event);
    case format::Operation::wait_queue: return model_.wait_for_stream(id, stream_of(call));
    case format::Operation::wait_device: return model_.wait_for_context(id, context);
    case format::Operation::free:
      if (call.has(format::call_blocks)) model_.wait_if_drained(id, context);
      return;
    default: return;
  }
}

}  // namespace hetscope::recording
