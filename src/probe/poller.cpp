#include "probe/poller.hpp"

#include <sys/prctl.h>

#include <cstdlib>

#include "probe/libc.hpp"
#include "probe/session.hpp"

namespace hetscope::probe::poller {
namespace {

constexpr Duration period = 20ms;
constexpr Duration patience = 5s;

enum class State : std::uint32_t { absent, polling, ending, ended };

std::atomic<State> state = State::absent;
std::array<std::atomic<Poll>, 4> polls{};

void* run(void* /*unused*/) {
  prctl(PR_SET_NAME, "hetscope-gpu");
  this_thread(format::Role::device_runtime);
  for (bool is_last = false; !is_last; wait_while(state, State::polling, now() + period)) {
    is_last = state == State::ending;
    for (const Poll poll : polls) {
      if (poll != nullptr) poll(is_last);
    }
  }
  state = State::ended;
  wake_all(state);
  return nullptr;
}

}  // namespace

void add(Poll poll) {
  for (std::atomic<Poll>& slot : polls) {
    Poll found = nullptr;
    if (slot.compare_exchange_strong(found, poll) || found == poll) break;
  }
  if (State absent = State::absent; !state.compare_exchange_strong(absent, State::polling)) return;
  if (pthread_t thread{}; !start_own_thread(thread, run)) state = State::ended;
  // Registered this late, it runs before the destructors of the libraries that are polled.
  std::atexit(await_open_tasks);
}

void finish() {
  if (State polling = State::polling; state.compare_exchange_strong(polling, State::ending)) wake_all(state);
  for (const Time deadline = now() + patience; state == State::ending && now() < deadline;)
    wait_while(state, State::ending, deadline);
}

void forget_after_fork() {
  state = State::absent;
  for (std::atomic<Poll>& slot : polls) slot = nullptr;
}

}  // namespace hetscope::probe::poller
