#include "probe/api_call.hpp"

#include "probe/session.hpp"

namespace hetscope::probe {

ApiCall::ApiCall(std::string_view name, format::Operation operation, EntryId queue)
    : log_(this_thread()), busy_(log_) {
  if (log_ == nullptr) return;
  const KeepErrno keep;
  const Time begin = now();
  const EntryId stack = log_->unwinder.api_call(intern_text(name), log_->stack).id;
  call_ = {.begin = field(begin), .stack = field(stack), .operation = operation, .queue = field(queue)};
  outer_call_ = log_->open_call.load(std::memory_order_relaxed);
  log_->open_call_begin.store(begin, std::memory_order_relaxed);
  log_->open_call.store(stack, std::memory_order_release);
}

ApiCall::~ApiCall() {
  if (log_ == nullptr) return;
  call_.duration = field(now()) - call_.begin;
  log_->add(call_);
  log_->open_call.store(outer_call_, std::memory_order_release);
}

void record(const format::Record& record) {
  ThreadLog* log = this_thread(format::Role::device_runtime);
  const Busy busy{log};
  if (log != nullptr) log->add(record);
}

}  // namespace hetscope::probe
