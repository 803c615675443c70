#include "probe/log/writer.hpp"

#include <sys/prctl.h>

#include <algorithm>

#include "format/job.hpp"
#include "probe/energy/powercap.hpp"
#include "probe/log/file_table.hpp"
#include "probe/regions/function_table.hpp"
#include "probe/sampling/sampler.hpp"
#include "probe/sampling/watcher.hpp"
#include "probe/system/libc.hpp"

namespace hetscope::probe::writer {
namespace {

/// A killed process loses at most this, and what the writer was late by.
constexpr Duration flush_period = 400ms;
/// With hundreds of threads the watcher looks less often, so that it stays near one percent of a core.
constexpr Duration rest_per_thread = 100us;
/// Waking up is most of the watcher's cost, so it looks less often while no thread blocks anew.
constexpr Duration calm_time = 250ms;
constexpr int calm_slowdown = 4;
/// How long an ending process waits for a stalled disk.
constexpr Duration patience = 10s;

struct Workspace {
  EventsFile file;
  Unwinder unwinder;
  energy::Powercap powercap;
  CoreLoadReader core_load;
};

Workspace* workspace = nullptr;
std::string_view recording_folder;
Time start_time;
pthread_t thread;
pid_t os_thread = 0;
std::atomic<bool> must_quit = false;

enum class Start : std::uint32_t { pending, running, unsafe };
std::atomic<Start> outcome = Start::pending;

void announce(Start start) {
  outcome = start;
  wake_all(outcome);
}

/// What the main thread gave to its raw exit; see proc_pid_stat(5).
int exit_status_of_main_thread() {
  std::array<char, 1024> buffer{};
  const std::string_view line =
      format::read_into(buffer, (PathBuffer{} << "/proc/self/task/" << getpid() << "/stat").c_str());
  int status = 0;
  std::from_chars(line.begin() + (line.rfind(' ') + 1), line.end(), status);
  return WEXITSTATUS(status);
}

class Loop {
 public:
  void run() {
    file_.create(recording_folder, start_time, sampler::period());
    announce(Start::running);
    workspace->powercap.describe(file_, start_time);
    for (Writing state = writing; state != Writing::off || !must_quit; state = writing) {
      if (state == Writing::off) {
        wait_while(writing, state, now() + flush_period);
        continue;
      }
      if (state == Writing::hurry) writing.compare_exchange_strong(state, Writing::on);
      work(state == Writing::ending);
      if (is_last_thread_) {
        work(true);
        writing = Writing::off;
        // A process's status is that of its last thread.
        libc().syscall(SYS_exit, exit_status_of_main_thread());
      }
      if (state == Writing::ending) {
        writing.compare_exchange_strong(state, Writing::off);
        wake_all(writing);
      } else {
        wait_while(writing, Writing::on,
                   std::min({next_look_, next_flush_, workspace->powercap.next_reading()}));
      }
    }
  }

 private:
  void drain(ThreadLog& log, bool flushes, bool is_last) {
    const auto write = [&](const format::Record& record) { file_.add(log.number, record); };
    log.ring.drain(write);
    log.busy_samples.drain(write);
    if (is_last && log.lost != 0)
      file_.add(log.number, format::Record::of(format::Lost{log.lost.exchange(0)}));
    FunctionTable* functions = log.functions.load(std::memory_order_acquire);
    if (functions != nullptr && (flushes || is_last)) functions->write_changes(file_, log.number);
  }

  void end_vanished(ThreadLog& log) {
    sampler::stop(log);
    drain(log, true, true);
    file_.add(log.number, format::Record::of(format::ThreadEnd{field(now())}));
    log.state = ThreadLog::State::ended;
    is_last_thread_ = --live_threads == 0;
  }

  void work(bool is_final) {
    const Time time = now();
    const bool looks = time >= next_look_ && !is_final;
    const bool flushes = time >= next_flush_ || is_final;
    if (time >= workspace->powercap.next_reading() || is_final) workspace->powercap.read(file_, time);
    int threads = 0;
    for (ThreadLog* log = ThreadLog::first(); log != nullptr; log = log->next) {
      if (log->state == ThreadLog::State::live && log->has_vanished()) end_vanished(*log);
      const ThreadLog::State state = log->state;
      if (state != ThreadLog::State::live && state != ThreadLog::State::ended) continue;
      drain(*log, flushes, is_final || state == ThreadLog::State::ended);
      if (state == ThreadLog::State::ended) {
        watcher_.forget(*log);
        log->release();
        continue;
      }
      ++threads;
      if (looks) watcher_.look_at(*log, next_look_, slot_.length());
      if (is_final) watcher_.measure(*log);
      if (flushes) watcher_.settle(*log);
    }

    if (looks) {
      const int slowdown = time - watcher_.last_news() > calm_time ? calm_slowdown : 1;
      const Duration period = std::max(sampler::period() * slowdown, threads * rest_per_thread);
      // Late looks are caught up with, or their delays would decide which moments are seen.
      slot_ = {slot_.end, std::max(slot_.end + period, time - 25 * period)};
      next_look_ = slot_.begin + scatter(time, slot_.length());
    }
    if (flushes) flush(time, is_final);
  }

  void flush(Time time, bool is_final) {
    if (const EntryId fault = python::take_fault(); fault != EntryId::none)
      file_.add(0, format::Record::of(format::Notice{format::Problem::python_unread, 0, field(fault)}));
    preemptions_.flush(time);
    file_.flush(time, is_final);
    next_flush_ = time + flush_period;
  }

  EventsFile& file_ = workspace->file;
  PreemptionMeter preemptions_{workspace->file, workspace->core_load};
  Watcher watcher_{workspace->file, workspace->unwinder, preemptions_};
  Interval slot_{start_time, start_time + sampler::period()};  // each gets one look, at a random moment
  Time next_look_ = start_time + scatter(start_time, sampler::period());
  Time next_flush_;
  bool is_last_thread_ = false;
};

void* run(void* /*unused*/) {
  if (!leave_file_table()) {
    announce(Start::unsafe);
    return nullptr;
  }
  os_thread = gettid();
  prctl(PR_SET_NAME, "hetscope");
  Loop{}.run();
  return nullptr;
}

}  // namespace

const char* start(std::string_view folder) {
  writing = Writing::off;
  if (workspace == nullptr) workspace = map_zeroed<Workspace>();
  if (workspace == nullptr) return "there was no memory for the probe";
  recording_folder = folder;
  start_time = own_log->started;
  workspace->powercap.start();
  must_quit = false;
  outcome = Start::pending;
  if (writing = Writing::on; !start_own_thread(thread, run)) {
    writing = Writing::off;
    return "the probe could not start its thread";
  }
  // The program's next step may be to close a pipe, or to give up its right to create the file.
  for (const Time deadline = now() + patience; outcome == Start::pending && now() < deadline;)
    wait_while(outcome, Start::pending, deadline);
  if (outcome != Start::unsafe) return nullptr;
  writing = Writing::off;
  libc().pthread_join(thread, nullptr);
  return "this system denies both close_range and unshare, so the probe cannot keep its files from the "
         "program's";
}

pid_t thread_id() {
  return os_thread;
}

void finish() {
  for (Writing state = writing; state == Writing::on || state == Writing::hurry;) {
    if (writing.compare_exchange_weak(state, Writing::ending)) break;
  }
  wake_all(writing);
  for (const Time deadline = now() + patience; writing == Writing::ending && now() < deadline;) {
    wait_while(writing, Writing::ending, deadline);
  }
}

void resume() {
  writing = Writing::on;
  wake_all(writing);
}

void join() {
  must_quit = true;
  finish();
  libc().pthread_join(thread, nullptr);
  // The kernel counts it a moment longer.
  for (const Time deadline = now() + 1s; tgkill(getpid(), os_thread, 0) == 0 && now() < deadline;) nap();
}

}  // namespace hetscope::probe::writer
