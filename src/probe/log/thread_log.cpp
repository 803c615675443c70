#include "probe/log/thread_log.hpp"

#include "probe/regions/function_table.hpp"

namespace hetscope::probe {
namespace {

std::atomic<ThreadLog*> newest_log = nullptr;
std::atomic<Field> last_number = 0;

/// The longest that a stalled disk holds the program up, before records are dropped instead.
constexpr Duration patience = 1s;

ThreadLog* take_from_pool() {
  for (ThreadLog* log = ThreadLog::first(); log != nullptr; log = log->next) {
    auto expected = ThreadLog::State::free;
    if (log->state == expected && log->state.compare_exchange_strong(expected, ThreadLog::State::reserved))
      return log;
  }
  auto* log = map_zeroed<ThreadLog>();
  if (log == nullptr) return nullptr;
  log->state = ThreadLog::State::reserved;
  log->next = newest_log;
  while (!newest_log.compare_exchange_weak(log->next, log)) {
  }
  return log;
}

void hurry_writer() {
  if (Writing expected = Writing::on; writing.compare_exchange_strong(expected, Writing::hurry))
    wake_all(writing);
}

}  // namespace

ThreadLog* ThreadLog::reserve(format::Role role, Field creator) {
  ThreadLog* log = take_from_pool();
  if (log == nullptr) return nullptr;
  log->number = ++last_number;
  log->role = role;
  log->creator = creator;
  return log;
}

ThreadLog* ThreadLog::first() {
  return newest_log;
}

void ThreadLog::add(const format::Record& record) {
  const auto has_room = [&] { return ring.size() + 2 <= ring_capacity; };
  const bool is_losing = lost.load(std::memory_order_relaxed) != 0;
  if (ring.size() == ring_capacity / 2 || !has_room()) {
    const KeepErrno keep;
    hurry_writer();
    for (const Time deadline = now() + patience;
         !has_room() && !is_losing && writing != Writing::off && now() < deadline;) {
      nap();
    }
  }
  if (!has_room()) {
    ++lost;
    return;
  }
  if (is_losing) ring.push(format::Record::of(format::Lost{lost.exchange(0)}));
  ring.push(record);
}

void ThreadLog::release() {
  ring.clear();
  busy_samples.clear();
  busy = 0;
  timer.reset();
  open_call = EntryId::none;
  lost = 0;
  errand = 0;
  submits_tasks = false;
  context = {};
  if (FunctionTable* table = functions.exchange(nullptr)) munmap(table, sizeof *table);
  team.clear();
  watched = {};
  state = State::free;
}

}  // namespace hetscope::probe
