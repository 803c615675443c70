// The main thread waits for a known delay in another, at futexes and read-write locks.

#include <linux/futex.h>
#include <sys/syscall.h>

#include <barrier>
#include <functional>
#include <future>
#include <latch>
#include <semaphore>
#include <shared_mutex>

#include "meet.hpp"

namespace {

using namespace std::chrono_literals;

DELAY(before_value)
DELAY(before_polled_value)
DELAY(before_count_down)
DELAY(before_arrival)
DELAY(before_release)
DELAY(before_notify)
DELAY(before_wake)
DELAY(in_initialiser)
DELAY(writing_before_reader)
DELAY(writing_before_writer)
DELAY(writing_before_timed_reader)
DELAY(reading_before_writer)
DELAY(reading_before_timed_writer)

long futex(const void* word, int operation, int value, const timespec* timeout = nullptr) {
  return syscall(SYS_futex, word, operation, value, timeout, nullptr, 0);
}

template <template <class> class Hold, class Lock>
void wait_for_lock(void (*delay)(), Lock lock) {
  static std::shared_timed_mutex mutex;
  meet(
      [=](auto ready) {
        const Hold hold{mutex};
        ready();
        delay();
      },
      [&] { lock(mutex); });
}

template <class Ready>
int initialise_once(Ready ready) {
  static const int value = (ready(), in_initialiser(), getpid());
  return value;
}

void wait_for_initialiser() {
  static std::function<void()> tell;
  const auto ready = [] { tell(); };
  meet(
      [=](auto own) {
        tell = own;
        initialise_once(ready);
      },
      [=] { initialise_once(ready); });
}

void delays() {
  static std::promise<int> promise;
  wait_for(before_value, [] { promise.set_value(7); }, [] { REQUIRE(promise.get_future().get() == 7); });
  static std::promise<void> polled;
  const auto poll = [] {
    for (const auto future = polled.get_future(); future.wait_for(30ms) != std::future_status::ready;) {
    }
  };
  wait_for(before_polled_value, [] { polled.set_value(); }, poll);
  static std::latch latch{1};
  wait_for(before_count_down, [] { latch.count_down(); }, [] { latch.wait(); });
  static std::barrier barrier{2};
  const auto arrive = [] { barrier.arrive_and_wait(); };
  wait_for(before_arrival, arrive, arrive);
  static std::binary_semaphore semaphore{0};
  wait_for(before_release, [] { semaphore.release(); }, [] { semaphore.acquire(); });
  static std::atomic<long> wide;
  wait_for(before_notify, [] { wide = 1, wide.notify_one(); }, [] { wide.wait(0); });
  static std::atomic<int> word;
  wait_for(
      before_wake, [] { word = 1, futex(&word, FUTEX_WAKE_PRIVATE, 1); },
      [] { futex(&word, FUTEX_WAIT_PRIVATE, 0); });
  wait_for_initialiser();

  wait_for_lock<std::unique_lock>(writing_before_reader, [](auto& mutex) { mutex.lock_shared(); });
  wait_for_lock<std::unique_lock>(writing_before_writer, [](auto& mutex) { mutex.lock(); });
  wait_for_lock<std::unique_lock>(writing_before_timed_reader,
                                  [](auto& mutex) { REQUIRE(mutex.try_lock_shared_for(60s)); });
  wait_for_lock<std::shared_lock>(reading_before_writer, [](auto& mutex) { mutex.lock(); });
  wait_for_lock<std::shared_lock>(reading_before_timed_writer,
                                  [](auto& mutex) { REQUIRE(mutex.try_lock_for(60s)); });
}

void print(long result) {
  printf("%ld %d\n", result, errno);
  errno = EDOM;
}

void results() {
  const int word = 0;
  const timespec moment{0, 1'000'000};
  const timespec bad{0, -1};
  errno = EDOM;
  print(futex(&word, FUTEX_WAKE_PRIVATE, 1));
  print(futex(&word, FUTEX_WAIT_PRIVATE, 1));
  print(futex(&word, FUTEX_WAIT_PRIVATE, 0, &moment));
  print(futex(&word, FUTEX_WAIT_PRIVATE, 0, &bad));
  print(futex(nullptr, FUTEX_WAIT_PRIVATE, 0));
  print(futex(&word, 99, 0));

  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  print(pthread_rwlock_timedrdlock(&lock, &bad));
  print(pthread_rwlock_clockwrlock(&lock, CLOCK_PROCESS_CPUTIME_ID, &moment));
  print(pthread_rwlock_rdlock(&lock));
  print(pthread_rwlock_timedwrlock(&lock, &moment));
  print(pthread_rwlock_unlock(&lock));
  print(pthread_rwlock_wrlock(&lock));
  print(pthread_rwlock_wrlock(&lock));
  print(pthread_rwlock_rdlock(&lock));
  print(pthread_rwlock_unlock(&lock));
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(delays);
  SCENARIO(results);
}
