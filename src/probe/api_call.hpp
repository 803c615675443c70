#pragma once

#include "probe/thread_log.hpp"

namespace hetscope::probe {

/// Times a call of a device API, from its construction to its destruction, and records it with its stack.
class ApiCall {
 public:
  ApiCall(std::string_view name, format::Operation operation, EntryId queue = EntryId::none);
  ApiCall(const ApiCall&) = delete;
  ApiCall& operator=(const ApiCall&) = delete;
  ~ApiCall();

  [[nodiscard]] bool is_recorded() const { return log_ != nullptr; }
  void flag(format::CallFlag flag) { call_.flags |= flag; }

  /// Adds a Command, WaitList or Event. Only once the real call has returned: it may run a callback that
  /// makes calls of its own.
  template <class Typed>
  void describe(const Typed& record) {
    if (log_ != nullptr) log_->add(record);
  }

 private:
  ThreadLog* log_;
  Busy busy_;
  format::Call call_{};
  EntryId outer_call_ = EntryId::none;
};

/// Adds a record from any thread. One that the probe has not met is taken for the device runtime's.
void record(const format::Record& record);

}  // namespace hetscope::probe
