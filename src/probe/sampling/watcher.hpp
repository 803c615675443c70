#pragma once

#include "probe/log/events_file.hpp"
#include "probe/log/thread_log.hpp"
#include "probe/sampling/preemption_meter.hpp"

namespace hetscope::probe {

/// Samples threads that are off the CPU, from outside: a signal would cut their sleep short with EINTR, and
/// hooks miss glibc's inner calls. /proc tells where such a thread stands. Only the writer thread uses it.
class Watcher {
 public:
  Watcher(EventsFile& file, Unwinder& unwinder, PreemptionMeter& preemptions)
      : file_(file), unwinder_(unwinder), preemptions_(preemptions) {}

  /// Samples a live thread if it is blocked, or has long been in an API call, from which it may never return.
  /// The look may come later than it was `due`.
  void look_at(ThreadLog& log, Time due, Duration weight);
  /// A thread that lies still is written less and less often. This writes what is due.
  void settle(ThreadLog& log);
  /// Takes the thread's CPU time and its waits for a core, and returns the former since the last time.
  Duration measure(ThreadLog& log);
  void forget(ThreadLog& log);

  /// When it last found that a thread had blocked anew.
  [[nodiscard]] Time last_news() const { return last_news_; }

 private:
  void adopt(ThreadLog& log);
  std::optional<format::Sample> observe(ThreadLog& log, Time time, Duration ran);
  std::optional<format::Sample> read_blocked(ThreadLog& log, Duration cpu_time);
  void report(const ThreadLog& log, format::Problem problem);

  EventsFile& file_;
  Unwinder& unwinder_;
  PreemptionMeter& preemptions_;
  Time last_news_ = now();
  unsigned reported_ = 0;  // a bit for each Problem
};

}  // namespace hetscope::probe
