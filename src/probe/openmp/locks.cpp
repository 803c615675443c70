// OpenMP's lock routines, in C and Fortran and for all runtimes. OMPT does not tell whether a lock is free,
// so through it each would cost two readings of the clock; here the lock is tried first.

#include "probe/openmp/runtime.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe::openmp {
namespace {

void set(std::string_view name, Function wait, Function test, const void* caller, void* lock) {
  const Runtime& runtime = runtime_for(wait, caller);
  ThreadLog* log = log_of_program();
  if (log == nullptr || runtime.address_of(test) == nullptr) return runtime.call(wait, lock);
  if (runtime.call<int>(test, lock) != 0) return;
  const Time begin = now();
  add_waiter(lock);
  runtime.call(wait, lock);
  const Interval time{begin, now()};
  remove_waiter(lock);
  if (time.length() >= shortest_wait)
    record_woken_wait(*log, name, time, format::Reason::released, last_waker(lock));
}

void unset(Function function, const void* caller, void* lock) {
  const Runtime& runtime = runtime_for(function, caller);
  leave_note_if_awaited(lock, Wakes::perhaps);
  runtime.call(function, lock);
}

}  // namespace

#define HETSCOPE_LOCK(name, kind)                                                                      \
  extern "C" void omp_set_##kind(void* lock) {                                                         \
    set(name, Function::omp_set_##kind, Function::omp_test_##kind, __builtin_return_address(0), lock); \
  }                                                                                                    \
  extern "C" void omp_unset_##kind(void* lock) {                                                       \
    unset(Function::omp_unset_##kind, __builtin_return_address(0), lock);                              \
  }

HETSCOPE_LOCK("omp_set_lock", lock)
HETSCOPE_LOCK("omp_set_lock", lock_)
HETSCOPE_LOCK("omp_set_nest_lock", nest_lock)
HETSCOPE_LOCK("omp_set_nest_lock", nest_lock_)

}  // namespace hetscope::probe::openmp
