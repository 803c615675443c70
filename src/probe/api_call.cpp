#include "probe/api_call.hpp"

#include "probe/session.hpp"

namespace hetscope::probe {

ApiCall::ApiCall(std::string_view name, format::Operation operation, EntryId queue)
    : ApiCall(this_thread() != nullptr ? intern_text(name) : EntryId::none, operation, queue) {}

ApiCall::ApiCall(EntryId name, format::Operation operation, EntryId queue)
    : log_(this_thread()), busy_(log_) {
  if (log_ == nullptr) return;
  const KeepErrno keep;
  log_->submits_tasks |= format::submits_task(operation);
  const EntryId stack = log_->unwinder.api_call(name, log_->stack);
  const Time begin = now();
  call_ = {.begin = field(begin), .stack = field(stack), .operation = operation, .queue = field(queue)};
  outer_call_ = log_->open_call.load(std::memory_order_relaxed);
  log_->open_call_begin.store(begin, std::memory_order_relaxed);
  log_->open_call.store(stack, std::memory_order_release);
}

ApiCall::~ApiCall() {
  if (log_ == nullptr) return;
  call_.duration = field(now()) - call_.begin;
  log_->open_call.store(outer_call_, std::memory_order_release);
  if (log_->errand != 0) log_->add(format::Errand{log_->errand});
  log_->add(call_);
  if (log_->events_in_call.load(std::memory_order_relaxed) != 0)
    log_->add(format::Overflow{call_.begin, call_.stack, log_->events_in_call.exchange(0)});
}

void record(const format::Record& record) {
  ThreadLog* log = this_thread(format::Role::device_runtime);
  const Busy busy{log};
  if (log != nullptr) log->add(record);
}

void notice(format::Problem problem, std::string_view detail) {
  if (is_recording_process()) record(format::Notice{problem, 0, field(intern_text(detail))});
}

EntryId intern_uuid(std::span<const unsigned char, 16> uuid) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::array<char, 32> text{};
  for (std::size_t i = 0; i < text.size(); ++i)
    text[i] = digits[i % 2 == 0 ? uuid[i / 2] >> 4U : uuid[i / 2] & 15U];
  return intern_text({text.data(), text.size()});
}

}  // namespace hetscope::probe
