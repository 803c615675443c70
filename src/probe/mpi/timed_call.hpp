#pragma once

#include <algorithm>

#include "probe/mpi/function.hpp"
#include "probe/session.hpp"

namespace hetscope::probe::mpi {

/// A thread's latest failed tests, as one call. A polling loop makes millions of them in a second.
class Polling {
 public:
  Polling() = default;
  Polling(const Polling&) = delete;
  Polling& operator=(const Polling&) = delete;
  ~Polling() {
    const Busy busy{own_log};
    if (own_log != nullptr) end(*own_log);
  }

  void add(const format::Call& test, ThreadLog& log) {
    if (test.begin - (run_.begin + run_.duration) > field(longest_gap)) end(log);
    const bool is_new_place = std::ranges::find(places_, test.stack) == places_.end();
    if (is_new_place) places_[next_place_++ % places_.size()] = test.stack;
    if (is_new_place || run_.duration > field(longest_run)) {
      write(log);
      run_ = test;
    }
    run_.duration = test.begin + test.duration - run_.begin;
  }

  void end(ThreadLog& log) {
    if (run_.begin == 0) return;
    write(log);
    run_ = {};
    places_ = {};
  }

 private:
  /// With more between its tests, a loop is at work.
  static constexpr Duration longest_gap = 1us;
  /// What a killed process loses of it.
  static constexpr Duration longest_run = 400ms;

  void write(ThreadLog& log) const {
    // A forked child leaves its parent's to the parent.
    if (run_.begin >= field(log.started)) log.add(run_);
  }

  format::Call run_{};
  std::array<Field, 8> places_{};  // of a loop that tests several things in turn
  std::size_t next_place_ = 0;
};

/// As ApiCall, but it joins failed tests, and hides the calls that MPI makes of itself.
class TimedCall {
 public:
  static bool is_open() { return is_open_; }

  [[gnu::always_inline]] explicit TimedCall(Function& function)
      : log_(own_log != nullptr ? own_log : this_thread()), busy_(log_) {
    is_open_ = true;
    if (log_ == nullptr) return;
    const KeepErrno keep;
    if (function.text.load(std::memory_order_relaxed) == EntryId::none)
      function.text.store(intern_text(function.name()), std::memory_order_relaxed);
    const EntryId stack = log_->unwinder.api_call(function.text.load(std::memory_order_relaxed), log_->stack);
    const Time begin = now();
    call_ = {.begin = field(begin), .stack = field(stack), .operation = format::Operation::communicate};
    outer_call_ = log_->open_call.load(std::memory_order_relaxed);
    log_->open_call_begin.store(begin, std::memory_order_relaxed);
    log_->open_call.store(stack, std::memory_order_release);
  }
  TimedCall(const TimedCall&) = delete;
  TimedCall& operator=(const TimedCall&) = delete;

  ~TimedCall() {
    is_open_ = false;
    if (log_ == nullptr) return;
    call_.duration = field(now()) - call_.begin;
    log_->open_call.store(outer_call_, std::memory_order_release);
    if (call_.flags == format::call_found_unfinished) {
      polling_.add(call_, *log_);
    } else {
      log_->add(call_);
      polling_.end(*log_);
    }
  }

  void flag(format::CallFlag flag) { call_.flags |= flag; }

  /// Only once the real call has returned.
  template <class Typed>
  void describe(const Typed& record) {
    if (log_ != nullptr) log_->add(record);
  }

 private:
  static inline constinit thread_local bool is_open_ [[gnu::tls_model("initial-exec")]] = false;
  static inline thread_local Polling polling_ [[gnu::tls_model("initial-exec")]];

  ThreadLog* log_;
  Busy busy_;
  format::Call call_{};
  EntryId outer_call_ = EntryId::none;
};

}  // namespace hetscope::probe::mpi
