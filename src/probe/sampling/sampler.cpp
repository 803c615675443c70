#include "probe/sampling/sampler.hpp"

#include <fcntl.h>

#include <algorithm>

#include "format/layout.hpp"
#include "format/sampled_event.hpp"
#include "probe/system/libc.hpp"
#include "probe/system/race_check.hpp"

namespace hetscope::probe::sampler {
namespace {

Duration sample_period{};
Duration kernel_tick{};
bool uses_perf_events = false;
int perf_error = 0;
format::SampledEvent counter{};  // with no period, there is none
struct sigaction action_of_program{};
EntryId stack_of_probe = EntryId::none;

void take_sample(ThreadLog& log, const ucontext_t& context) {
  // One signal stands for several periods if they passed in one system call.
  const Duration unsampled = read_clock(CLOCK_THREAD_CPUTIME_ID) - log.sampled_cpu_time;
  const Duration weight =
      sample_period * std::max<Duration::rep>(1, (unsampled + sample_period / 2) / sample_period);
  log.sampled_cpu_time += weight;
  format::Sample sample{field(now()), field(stack_of_probe), field(weight), format::State::running};
  log.system_time.describe(sample, context);
  if (log.busy.load(std::memory_order_relaxed) != 0) {
    const EntryId call = log.open_call.load(std::memory_order_relaxed);
    if (call != EntryId::none)
      std::tie(sample.stack, sample.state) = std::pair{field(call), format::State::in_call};
    if (!log.busy_samples.is_full()) log.busy_samples.push(sample);
    return;
  }
  const Busy busy{&log};
  if (const Stack stack = log.unwinder.interrupted(context, log.stack); !stack.is_in_probe)
    sample.stack = field(stack.id);
  log.add(sample);
}

void take_overflow(ThreadLog& log, const ucontext_t& context) {
  if (log.busy.load(std::memory_order_relaxed) != 0) {
    if (log.open_call.load(std::memory_order_relaxed) != EntryId::none) log.events_in_call += counter.period;
    return;
  }
  const Busy busy{&log};
  log.add(
      format::Overflow{field(now()), field(log.unwinder.interrupted(context, log.stack).id), counter.period});
}

[[gnu::noinline]] void act_as_program(int signal, siginfo_t* info, void* context) {
  const struct sigaction action = action_of_program;
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) {
    libc().sigaction(signal, &action, nullptr);
    raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void on_own_signal(siginfo_t* info, void* context) {
  const KeepErrno keep;
  const bool is_overflow =
      counts_event() && info->si_code == POLL_IN &&
      (!uses_perf_events || info->si_fd == own_log->counter_event.load(std::memory_order_relaxed));
  (is_overflow ? take_overflow : take_sample)(*own_log, *static_cast<const ucontext_t*>(context));
}

/// It may run on the program's alternate stack, so it has no locals to speak of.
[[gnu::no_sanitize_thread]] void handle(int signal, siginfo_t* info, void* context) {
  if (interrupts_sanitizer(context)) return;
  const bool is_ours = info->si_code == SI_TIMER
                           ? info->si_value.sival_ptr == &sample_period
                           : (uses_perf_events || counts_event()) && info->si_code == POLL_IN;
  if (!is_ours) return act_as_program(signal, info, context);
  if (own_log != nullptr) own_log->signal_stacks.run_on_sample_stack(on_own_signal, info, context);
}

format::SampledEvent cpu_clock() {
  return {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .period = field(sample_period)};
}

/// Its overflows go to the thread, as our signal.
int open_signalling(const format::SampledEvent& wanted, pid_t thread) {
  const int event = format::open_event(wanted, thread);
  if (event < 0) return event;
  const f_owner_ex owner{F_OWNER_TID, thread};
  fcntl(event, F_SETOWN_EX, &owner);
  fcntl(event, F_SETSIG, own_signal);
  fcntl(event, F_SETFL, O_ASYNC);
  return event;
}

void choose_source(unsigned rate) {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  kernel_tick = to_duration(resolution);
  sample_period = Duration{1s} / rate;
  if (rate > format::default_rate && sample_period < kernel_tick) {
    const int event = format::open_event(cpu_clock(), 0);
    perf_error = event < 0 ? errno : 0;
    uses_perf_events = event >= 0 && close(event) == 0;
  }
  if (!uses_perf_events) sample_period = std::max(sample_period, kernel_tick);
}

}  // namespace

void set_up(unsigned rate) {
  counter = format::event_of_environment();
  choose_source(rate);
  stack_of_probe = intern_frame({.name = intern_text(format::profiler_frame)});
  struct sigaction action{};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // Another handler might not return, or be put where our frame lies. sigfillset leaves glibc's own out.
  std::memset(&action.sa_mask, 0xFF, sizeof action.sa_mask);
  set_prompt_handler(own_signal, action, action_of_program);
}

bool is_set_up() {
  return sample_period != 0ns;
}

Duration period() {
  return sample_period;
}

EntryId own_stack() {
  return stack_of_probe;
}

void note_own_wait(ThreadLog& log, Time begin) {
  const Busy busy{&log};
  const Duration time = now() - begin;
  if (time >= sample_period)
    log.add(format::Sample{field(begin), field(stack_of_probe), field(time), format::State::blocked});
}

void start(ThreadLog& log) {
  sigset_t own{};
  sigaddset(&own, own_signal);
  libc().pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
  log.sampled_cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
  log.system_time.start();
  if (!has_timer() && log.role == format::Role::main)
    log.add(format::Notice{format::Problem::event_for_timer});
  if (uses_perf_events || !has_timer()) return;
  if (perf_error != 0 && log.role == format::Role::main) {
    log.add(format::Notice{format::Problem::no_fast_timer, static_cast<Field>(perf_error)});
  }

  sigevent event{.sigev_value = {.sival_ptr = &sample_period},
                 .sigev_signo = own_signal,
                 .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = log.os_id;
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
    return log.add(format::Notice{format::Problem::no_timer, static_cast<Field>(errno)});
  }
  log.timer = timer;
  // A thread that lives less than a period must have its chance too.
  const itimerspec times{to_timespec(sample_period),
                         to_timespec(1ns + scatter(now(), sample_period - kernel_tick))};
  timer_settime(timer, 0, &times, nullptr);
}

void stop(ThreadLog& log) {
  if (log.timer) timer_delete(*log.timer);
  log.timer.reset();
}

void check_mask(ThreadLog& log) {
  sigset_t blocked{};
  libc().pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  const Duration unsampled = read_clock(CLOCK_THREAD_CPUTIME_ID) - log.sampled_cpu_time;
  if (!log.timer || sigismember(&blocked, own_signal) != 1 || unsampled < 10 * sample_period) return;
  const Busy busy{&log};
  log.add(format::Notice{format::Problem::blocked_signal});
}

void disarm(const ThreadLog& log) {
  const itimerspec never{};
  if (log.state == ThreadLog::State::live && log.timer) timer_settime(*log.timer, 0, &never, nullptr);
}

bool needs_perf_events() {
  return uses_perf_events;
}

int open_perf_event(pid_t thread) {
  return open_signalling(cpu_clock(), thread);
}

bool counts_event() {
  return counter.period != 0;
}

int open_counter(pid_t thread) {
  return open_signalling(counter, thread);
}

bool has_timer() {
  return !counts_event() || counter.keeps_timer != 0;
}

struct sigaction& program_action() {
  return action_of_program;
}

}  // namespace hetscope::probe::sampler
