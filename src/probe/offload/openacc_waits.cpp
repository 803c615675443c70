// OpenACC's profiling interface tells nothing of tests, nor of a wait for an empty queue.

#include <cstdarg>

#include "probe/api_call.hpp"
#include "probe/openmp/runtime.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe::offload {
namespace {

using format::Operation;
using openmp::Function;

template <class... Arguments>
void wait(std::string_view name, Function function, const void* caller, Arguments... arguments) {
  const openmp::Runtime& runtime = openmp::runtime_for(function, caller);
  if (log_of_program() == nullptr) return runtime.call(function, arguments...);
  ApiCall call{name, Operation::wait_queue};
  call.flag(format::call_is_directive);
  runtime.call(function, arguments...);
}

template <class... Arguments>
int test(std::string_view name, Function function, const void* caller, Arguments... arguments) {
  const openmp::Runtime& runtime = openmp::runtime_for(function, caller);
  if (log_of_program() == nullptr) return runtime.call<int>(function, arguments...);
  ApiCall call{name, Operation::test};
  call.flag(format::call_is_directive);
  const int is_done = runtime.call<int>(function, arguments...);
  if (is_done == 0) call.flag(format::call_found_unfinished);
  return is_done;
}

void wait_directive(const void* caller, int async, int count, int queue) {
  constexpr int not_async = -2;
  const openmp::Runtime& runtime = openmp::runtime_for(Function::GOACC_wait, caller);
  const auto real = std::bit_cast<void (*)(int, int, ...)>(runtime.address_of(Function::GOACC_wait));
  if (async != not_async || log_of_program() == nullptr) return real(async, count, queue);
  ApiCall call{"acc wait", Operation::wait_queue};
  call.flag(format::call_is_directive);
  real(async, count, queue);
}

}  // namespace

#define HETSCOPE_CALLER __builtin_return_address(0)

// NOLINTBEGIN(readability-identifier-naming,modernize-avoid-variadic-functions)
extern "C" {

// GCC's wait directive. Variadic arguments cannot be passed on, and libgomp takes its queues one by one too.
void GOACC_wait(int async, int count, ...) {
  if (count <= 0) wait_directive(HETSCOPE_CALLER, async, count, 0);
  va_list queues;
  va_start(queues, count);
  for (int i = 0; i < count; ++i) wait_directive(HETSCOPE_CALLER, async, 1, va_arg(queues, int));
  va_end(queues);
}

void acc_wait(int queue) {
  wait("acc_wait", Function::acc_wait, HETSCOPE_CALLER, queue);
}
void acc_async_wait(int queue) {
  wait("acc_wait", Function::acc_async_wait, HETSCOPE_CALLER, queue);
}
void acc_wait_all() {
  wait("acc_wait_all", Function::acc_wait_all, HETSCOPE_CALLER);
}
void acc_async_wait_all() {
  wait("acc_wait_all", Function::acc_async_wait_all, HETSCOPE_CALLER);
}
int acc_async_test(int queue) {
  return test("acc_async_test", Function::acc_async_test, HETSCOPE_CALLER, queue);
}
int acc_async_test_all() {
  return test("acc_async_test_all", Function::acc_async_test_all, HETSCOPE_CALLER);
}

// Those of gfortran's module.
void acc_wait_h_(const int* queue) {
  wait("acc_wait", Function::acc_wait_h_, HETSCOPE_CALLER, queue);
}
void acc_wait_all_h_() {
  wait("acc_wait_all", Function::acc_wait_all_h_, HETSCOPE_CALLER);
}
int acc_async_test_h_(const int* queue) {
  return test("acc_async_test", Function::acc_async_test_h_, HETSCOPE_CALLER, queue);
}
int acc_async_test_all_h_() {
  return test("acc_async_test_all", Function::acc_async_test_all_h_, HETSCOPE_CALLER);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,modernize-avoid-variadic-functions)

}  // namespace hetscope::probe::offload
