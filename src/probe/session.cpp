#include "probe/session.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include "format/layout.hpp"
#include "probe/log/events_file.hpp"
#include "probe/log/limits.hpp"
#include "probe/log/writer.hpp"
#include "probe/poller.hpp"
#include "probe/regions/function_table.hpp"
#include "probe/sampling/sampler.hpp"
#include "probe/silent_runtimes.hpp"
#include "probe/system/dynamic_section.hpp"
#include "probe/system/libc.hpp"
#include "probe/system/libraries.hpp"

extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace hetscope::probe {
namespace {

using format::Role;

std::atomic<bool> was_started = false;
std::atomic<pid_t> recorded_process = 0;  // zero if nothing is recorded
pthread_key_t end_of_thread;
std::string_view folder;

StackBounds find_stack() {
  if (gettid() == getpid()) {
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    const Address top = address_of(__libc_stack_end);
    return {top - std::min<Address>(limit.rlim_cur, Address{1} << 30U), top};
  }
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return {address_of(bottom), address_of(bottom) + size};
}

/// Why the process must run without the probe; null if nothing speaks against it.
const char* find_hazard() {
#ifndef __SANITIZE_THREAD__
  // GCC's static runtime exports only the functions that it replaces, and no other sanitizer replaces these.
  const DynamicSection program{executable()};
  if (is_defined_by_program("__tsan_init") ||
      (program.defines("pthread_once") && program.defines("pthread_spin_lock")))
    return "it is built with ThreadSanitizer, which cannot bear the probe's thread; record a plain build";
#endif
  if (is_defined_by_program("__msan_init"))
    return "it is built with MemorySanitizer, which cannot follow the probe's code; record a plain build";
  if (is_loaded("vgpreload_"))
    return "it runs under Valgrind, which would report the probe's reading of stacks";
  if (!DynamicSection{executable()}.needs_libraries())
    return "it does not use glibc, and may have threads and signals of its own making";
  return nullptr;
}

void tell_of_staying_out(const char* reason) {
  auto* file = map_zeroed<EventsFile>();
  if (file == nullptr) return;
  file->write_only(folder, {format::Problem::stayed_out, 0, field(intern_text(reason))});
  munmap(file, sizeof *file);
}

void hold_life(ThreadLog& log) {
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  log.life = {};
  if (pthread_mutex_init(&log.life, &robust) == 0) libc().pthread_mutex_lock(&log.life);
}

/// The thread goes on without a log.
void drop_log(ThreadLog& log) {
  own_log = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  sampler::stop(log);
  log.signal_stacks.end();
  libc().pthread_mutex_unlock(&log.life);
}

/// For the process's only thread, which has a log.
void start_writer() {
  const char* fault = writer::start(folder);
  if (fault == nullptr) {
    recorded_process = getpid();
    return sampler::note_own_wait(*own_log, own_log->started);
  }
  pthread_setspecific(end_of_thread, nullptr);
  drop_log(*own_log);
  tell_of_staying_out(fault);
}

void go_live(ThreadLog& log) {
  const Busy busy{&log};
  log.started = now();
  log.os_id = gettid();
  log.handle = pthread_self();
  pthread_getcpuclockid(log.handle, &log.cpu_clock);
  log.add(format::ThreadStart{field(log.started), static_cast<Field>(log.os_id), log.role, log.creator});
  own_log = &log;
  if (log.role != Role::device_runtime) sampler::start(log);
  log.state = ThreadLog::State::live;
}

void end_thread(void* value) {
  if (is_confined) return;
  ThreadLog& log = *static_cast<ThreadLog*>(value);
  sampler::check_mask(log);
  drop_log(log);
  if (FunctionTable* functions = log.functions) functions->leave_all();
  log.add(format::ThreadEnd{field(now())});
  log.state = ThreadLog::State::ended;
  // The writer must not keep a process alive whose own threads have all ended.
  if (--live_threads == 0 && recorded_process.exchange(0) != 0) writer::join();
}

/// The calling thread, which is the only one, goes on as the main thread of a new file.
void start_over() {
  const KeepErrno keep;
  writing = Writing::off;
  for (ThreadLog* log = ThreadLog::first(); log != nullptr; log = log->next) {
    if (log != own_log) log->release();
  }
  ThreadLog* log = own_log;
  if (log == nullptr) return;
  live_threads = 1;
  log->ring.clear();
  log->busy_samples.clear();
  log->watched = {};
  log->lost = 0;
  log->timer.reset();
  log->role = Role::main;
  log->creator = 0;
  if (FunctionTable* functions = log->functions) functions->start_over();
  go_live(*log);
  start_writer();
}

void after_fork_in_child() {
  if (recorded_process.exchange(0) == 0) return;
  forget_unloading_after_fork();
  open_tasks = 0;
  Poller::forget_after_fork();
  if (own_log != nullptr) hold_life(*own_log);  // a child owns none of its parent's mutexes
  start_over();
}

void at_end(int /*status*/, void* /*unused*/) {
  if (!is_recording_process()) return;
  if (own_log != nullptr) sampler::check_mask(*own_log);
  explain_silent_runtimes();
  writer::finish();
}

[[gnu::constructor]] void when_loaded() {
  start_session();
}

}  // namespace

void start_session() {
  if (was_started || was_started.exchange(true)) return;
  const KeepErrno keep;
  libc();
  const char* wanted_folder = std::getenv(format::folder_variable);
  if (wanted_folder == nullptr || !open_catalogue() || pthread_key_create(&end_of_thread, end_thread) != 0)
    return;
  folder = entry(intern_text(wanted_folder)).key();  // a program may overwrite its environment
  if (const char* hazard = find_hazard()) return tell_of_staying_out(hazard);

  limits::set_up();
  unsigned rate = format::default_rate;
  if (const char* text = std::getenv(format::rate_variable))
    std::from_chars(text, text + std::strlen(text), rate);
  sampler::set_up(std::clamp(rate, 1U, format::highest_rate));

  ThreadLog* log = ThreadLog::reserve(Role::main, 0);
  if (log == nullptr) return;
  live_threads = 1;
  begin_thread(*log);
  start_writer();
  if (recorded_process == 0) return;
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  // Registered before the loader's own handler, it runs after the destructors of all libraries.
  on_exit(at_end, nullptr);
  std::at_quick_exit([] { at_end(0, nullptr); });
}

bool is_recording_process() {
  return recorded_process != 0 && recorded_process == getpid();
}

bool may_write_recording() {
  const KeepErrno keep;
  return faccessat(AT_FDCWD, (PathBuffer{} << folder).c_str(), W_OK, AT_EACCESS) == 0;
}

ThreadLog* expect_thread(Role role) {
  if (recorded_process == 0) return nullptr;
  ThreadLog* log = ThreadLog::reserve(role, own_log != nullptr ? own_log->number.load() : 0);
  if (log != nullptr) ++live_threads;
  return log;
}

void begin_thread(ThreadLog& log) {
  const KeepErrno keep;
  log.stack = find_stack();
  log.signal_stacks.begin();
  hold_life(log);
  pthread_setspecific(end_of_thread, &log);
  go_live(log);
}

void cancel_thread(ThreadLog& log) {
  --live_threads;
  log.release();
}

ThreadLog* this_thread(Role role) {
  if (own_log == nullptr) {
    start_session();
    if (own_log != nullptr) return own_log;
    if (ThreadLog* log = expect_thread(role)) begin_thread(*log);
  }
  return own_log;
}

namespace {

/// False if nothing was being recorded.
bool stop_writer(const char* reason) {
  if (!is_recording_process() || own_log == nullptr) return false;
  const KeepErrno keep;
  const Busy busy{own_log};
  own_log->add(format::Notice{format::Problem::stopped_early, 0, field(intern_text(reason))});
  recorded_process = 0;
  writer::join();
  sampler::stop(*own_log);
  return true;
}

}  // namespace

void leave_for_good(const char* reason) {
  if (stop_writer(reason)) {
    for (const ThreadLog* log = ThreadLog::first(); log != nullptr; log = log->next) sampler::disarm(*log);
    drop_log(*own_log);
  }
  is_confined = true;
}

void end_this_thread() {
  if (own_log == nullptr || !is_recording_process()) return;
  pthread_setspecific(end_of_thread, nullptr);
  end_thread(own_log);
}

WithoutWriter::WithoutWriter(bool is_needed, const char* reason)
    : has_stopped_(is_needed && live_threads == 1 && stop_writer(reason)) {}

WithoutWriter::~WithoutWriter() {
  if (has_stopped_) start_over();
}

void await_open_tasks() {
  if (!is_recording_process()) return;
  for (const Time deadline = now() + 100ms; open_tasks > 0 && now() < deadline;) nap();
  Poller::finish_all();
}

}  // namespace hetscope::probe
