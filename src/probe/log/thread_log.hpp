#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "probe/log/ring.hpp"
#include "probe/openmp/team_state.hpp"
#include "probe/regions/context.hpp"
#include "probe/sampling/signal_stacks.hpp"
#include "probe/sampling/system_time.hpp"
#include "probe/unwind/unwinder.hpp"

namespace hetscope::probe {

class FunctionTable;

/// The writer's sleep, which a thread cuts short when its ring fills.
enum class Writing : std::uint32_t {
  off,
  on,
  hurry,
  ending,  ///< asked to write all out, and then to turn off
};
inline constinit std::atomic<Writing> writing = Writing::off;

/// The number of threads that have a log.
inline constinit std::atomic<int> live_threads = 0;

inline constexpr std::uint32_t ring_capacity = 1U << 12U;

/// What the writer remembers of a thread's waits for a core; see preemption_meter.hpp.
struct RunQueue {
  bool is_opened = false;
  int file = -1;
  Duration delay{};  ///< that has been written
  EntryId cores = EntryId::none;
};

/// What the watcher remembers of a thread; see watcher.hpp.
struct Watched {
  Field thread = 0;  ///< the rest is about the thread with this number
  int syscall_file = -1;
  int perf_event = -1;
  int counter_event = -1;
  Time last_reading;  ///< of its CPU time
  Duration cpu_time{};
  Time ran_until;  ///< at least
  Time still_since;
  std::optional<format::Sample> sample;  ///< since `still_since`; its weight is yet to be written
  RunQueue run_queue;
};

/// Everything that the probe keeps for one thread. Logs are pooled and never freed; all zeros is a free one.
struct ThreadLog {
  enum class State : std::uint8_t { free, reserved, live, ended };

  /// A free log, now reserved. Null if there is no memory.
  static ThreadLog* reserve(format::Role role, Field creator);
  /// All logs are linked from here by `next`.
  static ThreadLog* first();

  /// For the thread, while it is Busy. With a full ring it waits a while for the writer, then drops the
  /// record.
  template <class Typed>
  void add(const Typed& record) {
    if (ring.size() < ring_capacity / 2 && lost.load(std::memory_order_relaxed) == 0)
      return ring.push(record);
    add(format::Record::of(record));
  }
  void add(const format::Record& record);
  /// Whether the thread has ended by a raw system call, which runs none of our code.
  [[nodiscard]] bool has_vanished() const {
    return (__atomic_load_n(&life.__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED) != 0;
  }
  /// Returns it to the pool, once its thread has ended and its ring is drained.
  void release();

  ThreadLog* next;
  std::atomic<State> state;

  // Set before it is live.
  std::atomic<Field> number;       ///< other threads read it at any time
  std::atomic<format::Role> role;  ///< and this too
  Field creator;
  Time created;
  Time started;
  pid_t os_id;
  pthread_t handle;
  clockid_t cpu_clock;
  StackBounds stack;
  void* (*routine)(void*);
  void* argument;
  pthread_mutex_t life;  ///< robust, and held by the thread: the kernel marks it when that ends

  // The thread's own.
  std::atomic<int> busy;
  std::optional<timer_t> timer;
  Duration sampled_cpu_time;
  SystemTime system_time;
  std::atomic<Field> events_in_call;  ///< of the sampled counter, during the open call
  Field errand;                       ///< that it carries out for another thread; see format::Errand
  bool submits_tasks;
  Context context;

  // From the thread to the writer.
  std::atomic<EntryId> open_call;  ///< the stack of the API call that it is in
  std::atomic<Time> open_call_begin;
  std::atomic<Field> lost;
  std::atomic<FunctionTable*> functions;  ///< null until it enters an instrumented one

  std::atomic<int> counter_event;  ///< from the writer, for the signal handler to tell it from the timer

  TeamState team;
  Watched watched;
  Unwinder unwinder;
  Ring<ring_capacity> ring;
  Ring<256> busy_samples;  ///< from the signal handler, which must keep off `ring` while the thread is Busy
  SignalStacks signal_stacks;
};

/// Null until the thread has begun, and after it has ended.
inline constinit thread_local ThreadLog* own_log [[gnu::tls_model("initial-exec")]] = nullptr;

/// Keeps the sampler's signal handler away from the thread's ring and unwinder.
class Busy {
 public:
  explicit Busy(ThreadLog* log) : log_(log) { change(+1); }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { change(-1); }

 private:
  void change(int step) {
    if (log_ == nullptr) return;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    log_->busy.store(log_->busy.load(std::memory_order_relaxed) + step, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  ThreadLog* log_;
};

}  // namespace hetscope::probe
