// The main thread waits for a known delay in another, in each way that the thread library has.

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "meet.hpp"

namespace {

using namespace std::chrono_literals;

DELAY(before_end)
DELAY(holding_mutex)
DELAY(holding_timed_mutex)
DELAY(holding_c11_mutex)
DELAY(before_signal)
DELAY(after_signal_with_mutex)
DELAY(before_polled_signal)
DELAY(before_c11_signal)
DELAY(before_post)
DELAY(before_barrier)
DELAY(first_in_chain)

template <class Mutex, class Lock>
void wait_for_mutex(void (*delay)(), Lock lock) {
  static Mutex mutex;
  meet(
      [=](auto ready) {
        const std::scoped_lock hold{mutex};
        ready();
        delay();
      },
      [&] { lock(mutex); });
}

struct C11Mutex {
  C11Mutex() { mtx_init(&mutex, mtx_plain); }
  void lock() { mtx_lock(&mutex); }
  void unlock() { mtx_unlock(&mutex); }
  mtx_t mutex{};
};

struct Flag {
  void raise(void (*with_mutex)() = [] {}) {
    const std::scoped_lock hold{mutex};
    is_raised = true;
    raised.notify_all();
    with_mutex();
  }
  void await() {
    std::unique_lock hold{mutex};
    raised.wait(hold, [&] { return is_raised; });
  }
  void poll() {
    std::unique_lock hold{mutex};
    while (!is_raised) raised.wait_for(hold, 30ms);
  }

  std::mutex mutex;
  std::condition_variable raised;
  bool is_raised = false;
};

void wait_for_c11_signal() {
  static C11Mutex mutex;
  static cnd_t condition;
  static bool is_done = false;
  cnd_init(&condition);
  const auto wake = [] {
    const std::scoped_lock hold{mutex};
    is_done = true;
    cnd_signal(&condition);
  };
  wait_for(before_c11_signal, wake, [] {
    const std::scoped_lock hold{mutex};
    while (!is_done) cnd_wait(&condition, &mutex.mutex);
  });
}

void delays() {
  std::thread{before_end}.join();
  wait_for_mutex<std::mutex>(holding_mutex, [](auto& mutex) { mutex.lock(); });
  wait_for_mutex<std::timed_mutex>(holding_timed_mutex,
                                   [](auto& mutex) { REQUIRE(mutex.try_lock_for(60s)); });
  wait_for_mutex<C11Mutex>(holding_c11_mutex, [](auto& mutex) { mutex.lock(); });

  static Flag flag;
  wait_for(before_signal, [] { flag.raise(after_signal_with_mutex); }, [] { flag.await(); });
  static Flag polled;
  wait_for(before_polled_signal, [] { polled.raise(); }, [] { polled.poll(); });
  wait_for_c11_signal();

  static sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  wait_for(before_post, [] { sem_post(&semaphore); }, [] { sem_wait(&semaphore); });
  static pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  const auto arrive = [] { pthread_barrier_wait(&barrier); };
  wait_for(before_barrier, arrive, arrive);

  static Flag first;
  static Flag second;
  const auto relay = [] { wait_for(first_in_chain, [] { first.raise(); }, [] { first.await(); }); };
  wait_for(relay, [] { second.raise(); }, [] { second.await(); });
}

void print_results_of(int type, int robustness) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, &attributes);
  const timespec past{};
  const timespec bad{0, -1};
  errno = EDOM;
  printf("%d ", pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, &past));
  printf("%d ", pthread_mutex_lock(&mutex));
  printf("%d ", pthread_mutex_timedlock(&mutex, &past));
  printf("%d ", pthread_mutex_timedlock(&mutex, &bad));
  if (type != PTHREAD_MUTEX_NORMAL) printf("%d ", pthread_mutex_lock(&mutex));
  for (int i = 0; i < (type == PTHREAD_MUTEX_NORMAL ? 1 : 5); ++i)
    printf("%d ", pthread_mutex_unlock(&mutex));
  printf("%d\n", errno);
  if (robustness != PTHREAD_MUTEX_ROBUST) return;
  std::thread{pthread_mutex_lock, &mutex}.join();
  printf("%d ", pthread_mutex_lock(&mutex));
  printf("%d ", pthread_mutex_unlock(&mutex));
  for (int i = 0; i < 2; ++i) printf("%d\n", pthread_mutex_lock(&mutex));
}

void cancel_in(void (*wait)()) {
  const auto run = [](void* value) -> void* {
    struct Unwound {
      ~Unwound() { puts("unwound"); }
    } const unwound;
    reinterpret_cast<void (*)()>(value)();
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(wait));
  usleep(10000);
  pthread_cancel(thread);
  void* result = nullptr;
  REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

void results() {
  for (const int type : {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE}) {
    for (const int robustness : {PTHREAD_MUTEX_STALLED, PTHREAD_MUTEX_ROBUST})
      print_results_of(type, robustness);
  }

  static auto* semaphore = static_cast<sem_t*>(
      mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  sem_init(semaphore, 1, 0);
  timespec soon{};
  clock_gettime(CLOCK_REALTIME, &soon);
  soon.tv_nsec = std::min(soon.tv_nsec + 1'000'000, 999'999'999L);
  REQUIRE(sem_timedwait(semaphore, &soon) == -1 && errno == ETIMEDOUT);
  if (fork() == 0) _exit(usleep(10000) + sem_post(semaphore));
  errno = EDOM;
  REQUIRE(sem_wait(semaphore) == 0 && errno == EDOM && wait(nullptr) > 0);

  static Flag never;
  cancel_in([] { never.await(); });
  REQUIRE(never.mutex.try_lock());
  cancel_in([] { sem_wait(semaphore); });
  cancel_in([] {
    pthread_t sleeper{};
    pthread_create(&sleeper, nullptr, [](void* unused) { return pause(), unused; }, nullptr);
    pthread_join(sleeper, nullptr);
  });
  REQUIRE(pthread_join(pthread_self(), nullptr) == EDEADLK);
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(delays);
  SCENARIO(results);
}
