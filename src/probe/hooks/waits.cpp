// Times the waits of POSIX and C11 threads, on which C++'s are built, and notes who ends them.

#include "probe/system/dynamic_section.hpp"
#include "probe/system/libc.hpp"
#include "probe/thread_waits.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::probe {
namespace {

using format::Reason;

// The fields of a mutex that are read here have kept their places since static initialisers fixed them.

int state_of(const pthread_mutex_t* mutex) {
  return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
}

/// Robust mutexes and those with a priority protocol are left alone: trying one has effects of its own.
bool is_plain(const pthread_mutex_t* mutex) {
  constexpr int robust_or_with_priority = 16 | 32 | 64;
  return (__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & robust_or_with_priority) == 0;
}

const pthread_mutex_t* as_posix(const mtx_t* mutex) {
  static_assert(sizeof(mtx_t) == sizeof(pthread_mutex_t));
  return reinterpret_cast<const pthread_mutex_t*>(mutex);
}

void before_unlock(const pthread_mutex_t* mutex) {
  constexpr int locked_with_waiters = 2;
  if (state_of(mutex) == locked_with_waiters && log_for_waits() != nullptr) leave_note(mutex);
}

/// CPython's own locks are semaphores, so its only mutexes and conditions are those of the GIL.
bool is_for_gil(const void* caller) {
  const link_map* module = caller != nullptr ? module_at(caller) : nullptr;
  return module != nullptr && python::is_interpreter(*module);
}

// Each `wait` returns zero if it succeeds, and `timed_out` if it does that.

template <class Wait>
[[gnu::noinline]] int wait_for_mutex(std::string_view name, const pthread_mutex_t* mutex, int timed_out,
                                     Wait wait, const void* caller = nullptr) {
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return wait();
  const Time begin = now();
  const int result = wait();
  const Interval time{begin, now()};
  if (time.length() < shortest_wait) return result;
  if (is_for_gil(caller)) name = frame_names::gil;
  if (result == 0) record_woken_wait(*log, name, time, Reason::released, last_waker(mutex));
  if (result == timed_out) record_wait(*log, name, time, Reason::timed_out);
  return result;
}

/// Trying first would hide a bad deadline.
template <class Wait>
int lock_by_deadline(std::string_view name, const pthread_mutex_t* mutex, int timed_out, Wait wait) {
  return state_of(mutex) == 0 ? wait() : wait_for_mutex(name, mutex, timed_out, wait);
}

/// The wait lasts until the thread that signalled has unlocked the mutex too.
Waker waker_of(const void* condition, const pthread_mutex_t* mutex, Time begin) {
  const Waker signaller = last_waker(condition);
  const Waker unlocker = last_waker(mutex);
  const bool held_on =
      signaller.time >= begin && unlocker.thread == signaller.thread && unlocker.time > signaller.time;
  return held_on ? unlocker : signaller;
}

template <class Wait>
int wait_for_signal(std::string_view name, const void* condition, const pthread_mutex_t* mutex, int timed_out,
                    Wait wait, const void* caller = nullptr) {
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return wait();
  before_unlock(mutex);
  const Time begin = now();
  add_waiter(condition);
  const int result = wait();
  const Interval time{begin, now()};
  if (result != 0) remove_waiter(condition);
  // A wait for the GIL runs out of time first, and then only the short one that follows has its cause.
  const bool is_gil = is_for_gil(caller);
  if (time.length() < shortest_wait && !is_gil) return result;
  if (is_gil) name = frame_names::gil;
  if (result == 0)
    record_woken_wait(*log, name, time, is_gil ? Reason::released : Reason::signalled,
                      waker_of(condition, mutex, begin));
  if (result == timed_out) record_wait(*log, name, time, Reason::timed_out);
  return result;
}

template <class Wait>
int wait_for_post(std::string_view name, sem_t* semaphore, Wait wait) {
  ThreadLog* log = log_for_waits();
  int value = 0;
  if (log == nullptr || sem_getvalue(semaphore, &value) != 0 || value > 0) return wait();
  const Time begin = now();
  add_waiter(semaphore);
  const int result = wait();
  const Interval time{begin, now()};
  remove_waiter(semaphore);
  if (time.length() < shortest_wait) return result;
  if (result == 0) record_woken_wait(*log, name, time, Reason::signalled, last_waker(semaphore));
  if (result != 0 && errno == ETIMEDOUT) record_wait(*log, name, time, Reason::timed_out);
  return result;
}

/// Also a join that returns at once is recorded: it would wait if its caller were faster.
template <class Wait>
int wait_for_end(std::string_view name, pthread_t thread, Wait wait) {
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return wait();
  const Time begin = now();
  const int result = wait();
  if (result == 0) record_wait(*log, name, {begin, now()}, Reason::joined, thread);
  if (result == ETIMEDOUT) record_wait(*log, name, {begin, now()}, Reason::timed_out);
  return result;
}

}  // namespace

extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  if (own_log == nullptr || !is_plain(mutex)) return libc().pthread_mutex_lock(mutex);
  if (pthread_mutex_trylock(mutex) == 0) return 0;
  return wait_for_mutex(
      "pthread_mutex_lock", mutex, ETIMEDOUT, [=] { return libc().pthread_mutex_lock(mutex); },
      __builtin_return_address(0));
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* deadline) noexcept {
  return lock_by_deadline("pthread_mutex_timedlock", mutex, ETIMEDOUT,
                          [=] { return libc().pthread_mutex_timedlock(mutex, deadline); });
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline) noexcept {
  return lock_by_deadline("pthread_mutex_clocklock", mutex, ETIMEDOUT,
                          [=] { return libc().pthread_mutex_clocklock(mutex, clock, deadline); });
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  before_unlock(mutex);
  return libc().pthread_mutex_unlock(mutex);
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_for_signal(
      "pthread_cond_wait", condition, mutex, ETIMEDOUT,
      [=] { return libc().pthread_cond_wait(condition, mutex); }, __builtin_return_address(0));
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  return wait_for_signal(
      "pthread_cond_timedwait", condition, mutex, ETIMEDOUT,
      [=] { return libc().pthread_cond_timedwait(condition, mutex, deadline); }, __builtin_return_address(0));
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  return wait_for_signal("pthread_cond_clockwait", condition, mutex, ETIMEDOUT,
                         [=] { return libc().pthread_cond_clockwait(condition, mutex, clock, deadline); });
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  leave_note_if_awaited(condition, Wakes::one);
  return libc().pthread_cond_signal(condition);
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  leave_note_if_awaited(condition, Wakes::all);
  return libc().pthread_cond_broadcast(condition);
}

int sem_wait(sem_t* semaphore) {
  return wait_for_post("sem_wait", semaphore, [=] { return libc().sem_wait(semaphore); });
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  return wait_for_post("sem_timedwait", semaphore, [=] { return libc().sem_timedwait(semaphore, deadline); });
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  return wait_for_post("sem_clockwait", semaphore,
                       [=] { return libc().sem_clockwait(semaphore, clock, deadline); });
}

int sem_post(sem_t* semaphore) noexcept {
  leave_note_if_awaited(semaphore, Wakes::perhaps);
  return libc().sem_post(semaphore);
}

int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return libc().pthread_barrier_wait(barrier);
  const Time begin = now();
  const int result = libc().pthread_barrier_wait(barrier);
  record_wait(*log, "pthread_barrier_wait", {begin, now()}, Reason::barrier, address_of(barrier));
  return result;
}

int pthread_join(pthread_t thread, void** result) {
  return wait_for_end("pthread_join", thread, [=] { return libc().pthread_join(thread, result); });
}

int pthread_timedjoin_np(pthread_t thread, void** result, const timespec* deadline) {
  return wait_for_end("pthread_timedjoin_np", thread,
                      [=] { return libc().pthread_timedjoin_np(thread, result, deadline); });
}

int pthread_clockjoin_np(pthread_t thread, void** result, clockid_t clock, const timespec* deadline) {
  return wait_for_end("pthread_clockjoin_np", thread,
                      [=] { return libc().pthread_clockjoin_np(thread, result, clock, deadline); });
}

int thrd_join(thrd_t thread, int* result) {
  return wait_for_end("thrd_join", thread, [=] { return libc().thrd_join(thread, result); });
}

int mtx_lock(mtx_t* mutex) {
  if (own_log != nullptr && mtx_trylock(mutex) == thrd_success) return thrd_success;
  return wait_for_mutex("mtx_lock", as_posix(mutex), thrd_timedout, [=] { return libc().mtx_lock(mutex); });
}

int mtx_timedlock(mtx_t* mutex, const timespec* deadline) {
  return lock_by_deadline("mtx_timedlock", as_posix(mutex), thrd_timedout,
                          [=] { return libc().mtx_timedlock(mutex, deadline); });
}

int mtx_unlock(mtx_t* mutex) {
  before_unlock(as_posix(mutex));
  return libc().mtx_unlock(mutex);
}

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return wait_for_signal("cnd_wait", condition, as_posix(mutex), thrd_timedout,
                         [=] { return libc().cnd_wait(condition, mutex); });
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
  return wait_for_signal("cnd_timedwait", condition, as_posix(mutex), thrd_timedout,
                         [=] { return libc().cnd_timedwait(condition, mutex, deadline); });
}

int cnd_signal(cnd_t* condition) {
  leave_note_if_awaited(condition, Wakes::one);
  return libc().cnd_signal(condition);
}

int cnd_broadcast(cnd_t* condition) {
  leave_note_if_awaited(condition, Wakes::all);
  return libc().cnd_broadcast(condition);
}

}  // extern "C"

}  // namespace hetscope::probe
