#include "probe/hooks/futexes.hpp"

#include "probe/system/libc.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe {
namespace {

using format::Reason;

template <class Wait>
long wait_for_wake(const void* word, Reason reason, Wait wait) {
  constexpr std::string_view name = "futex wait";
  ThreadLog* log = log_for_waits();
  if (log == nullptr) return wait();
  const Time begin = now();
  add_waiter(word);
  const long result = wait();
  const Interval time{begin, now()};
  remove_waiter(word);
  if (time.length() < shortest_wait) return result;
  if (result == 0) record_woken_wait(*log, name, time, reason, last_waker(word));
  if (result != 0 && errno == ETIMEDOUT) record_wait(*log, name, time, Reason::timed_out);
  return result;
}

}  // namespace

long call_futex(const std::array<long, 6>& arguments) {
  const auto pass_on = [&] {
    return std::apply([](auto... all) { return libc().syscall(SYS_futex, all...); }, arguments);
  };
  const auto* word = std::bit_cast<const void*>(arguments[0]);
  switch (static_cast<int>(arguments[1]) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET: return wait_for_wake(word, Reason::signalled, pass_on);
    case FUTEX_LOCK_PI: return wait_for_wake(word, Reason::released, pass_on);
    case FUTEX_WAKE_OP:
      leave_note_if_awaited(std::bit_cast<const void*>(arguments[4]), Wakes::perhaps);
      [[fallthrough]];
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
    case FUTEX_UNLOCK_PI: leave_note_if_awaited(word, Wakes::perhaps); [[fallthrough]];
    default: return pass_on();
  }
}

}  // namespace hetscope::probe
