// Times the waits for read-write locks, on which std::shared_mutex is built, and notes who ends them.

#include "probe/system/libc.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe {
namespace {

// The bits of a lock's state since glibc 2.25; the rest counts readers. They decide only what is recorded.
constexpr unsigned in_write_phase = 1;
constexpr unsigned has_writer = 2;

enum class Want : std::uint8_t { read, write };

unsigned state_of(const pthread_rwlock_t* lock) {
  return __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
}

/// Readers have a note of their own, since no reader ends their wait.
const void* note_of(const pthread_rwlock_t* lock, Want want) {
  return want == Want::read ? &lock->__data.__readers : &lock->__data.__writers;
}

template <class Wait>
[[gnu::noinline]] int wait_for_holders(std::string_view name, const void* note, Wait wait) {
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return wait();
  const Time begin = now();
  add_waiter(note);
  const int result = wait();
  const Interval time{begin, now()};
  remove_waiter(note);
  if (time.length() < shortest_wait) return result;
  if (result == 0) record_woken_wait(*log, name, time, format::Reason::released, last_waker(note));
  if (result == ETIMEDOUT) record_wait(*log, name, time, format::Reason::timed_out);
  return result;
}

template <class Wait>
int take(std::string_view name, const pthread_rwlock_t* lock, Want want, Wait wait) {
  const unsigned obstacles = want == Want::read ? has_writer : ~in_write_phase;
  return (state_of(lock) & obstacles) == 0 ? wait() : wait_for_holders(name, note_of(lock, want), wait);
}

}  // namespace

extern "C" {

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return take("pthread_rwlock_rdlock", lock, Want::read, [=] { return libc().pthread_rwlock_rdlock(lock); });
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return take("pthread_rwlock_wrlock", lock, Want::write, [=] { return libc().pthread_rwlock_wrlock(lock); });
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* deadline) noexcept {
  return take("pthread_rwlock_timedrdlock", lock, Want::read,
              [=] { return libc().pthread_rwlock_timedrdlock(lock, deadline); });
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* deadline) noexcept {
  return take("pthread_rwlock_timedwrlock", lock, Want::write,
              [=] { return libc().pthread_rwlock_timedwrlock(lock, deadline); });
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* deadline) noexcept {
  return take("pthread_rwlock_clockrdlock", lock, Want::read,
              [=] { return libc().pthread_rwlock_clockrdlock(lock, clock, deadline); });
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* deadline) noexcept {
  return take("pthread_rwlock_clockwrlock", lock, Want::write,
              [=] { return libc().pthread_rwlock_clockwrlock(lock, clock, deadline); });
}

int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  // A writer that holds the lock or waits for it is part of every wait.
  if (const unsigned state = state_of(lock); (state & has_writer) != 0) {
    if ((state & in_write_phase) != 0) leave_note_if_awaited(note_of(lock, Want::read), Wakes::perhaps);
    leave_note_if_awaited(note_of(lock, Want::write), Wakes::perhaps);
  }
  return libc().pthread_rwlock_unlock(lock);
}

}  // extern "C"

}  // namespace hetscope::probe
