#pragma once

#include <csignal>

#include "probe/log/thread_log.hpp"

// Samples running threads by a signal that only their own CPU time raises, so that it interrupts no sleep.

namespace hetscope::probe::sampler {

/// Linux never sends it and programs do not use it, whereas SIGPROF and the real-time signals have users.
inline constexpr int own_signal = SIGSTKFLT;

/// Chooses the source for this rate and installs the handler.
void set_up(unsigned rate);
[[nodiscard]] bool is_set_up();
[[nodiscard]] Duration period();
/// Of the samples that find the probe's own code at work.
[[nodiscard]] EntryId own_stack();

/// For the thread itself.
void note_own_wait(ThreadLog& log, Time begin);
void start(ThreadLog& log);
void stop(ThreadLog& log);
/// At its end: tells the report if the thread has blocked the signal in a way that no hook saw.
void check_mask(ThreadLog& log);

/// For any thread.
void disarm(const ThreadLog& log);

/// Rates above the kernel's tick need a perf event for each thread. The writer opens them, since the program
/// does not see its files.
[[nodiscard]] bool needs_perf_events();
/// A file descriptor, or -1 with errno set.
int open_perf_event(pid_t thread);

/// With `record --event`, each thread has a perf event for that too.
[[nodiscard]] bool counts_event();
int open_counter(pid_t thread);
/// False if the event stands in its place.
[[nodiscard]] bool has_timer();

/// What the program believes to be the action for `own_signal`, and gets if someone else sends that.
struct sigaction& program_action();

}  // namespace hetscope::probe::sampler
