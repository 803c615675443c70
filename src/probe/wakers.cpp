#include "probe/wakers.hpp"

#include "probe/log/thread_log.hpp"

namespace hetscope::probe {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;  // the program's own operation orders a note

struct alignas(64) Note {
  std::atomic<const void*> object;
  std::atomic<int> waiters;
  std::atomic<Field> thread;
  std::atomic<Time> time;
};

/// An object has a choice of two places. If it loses its place, a wait goes unrecorded.
using Places = std::array<Note, 2>;
constexpr unsigned address_bits = 11;
constinit std::array<Places, std::size_t{1} << address_bits> board{};

Places& places_of(const void* object) {
  return board[hash_to_bits(address_of(object), address_bits)];
}

Note* find(const void* object) {
  for (Note& note : places_of(object)) {
    if (note.object.load(relaxed) == object) return &note;
  }
  return nullptr;
}

Note& claim(const void* object) {
  if (Note* note = find(object)) return *note;
  Note& note = *std::ranges::min_element(places_of(object), {}, [](const Note& other) {
    return std::pair{other.waiters.load(relaxed) > 0, other.time.load(relaxed)};
  });
  note.thread.store(0, relaxed);
  note.waiters.store(0, relaxed);
  note.object.store(object, relaxed);
  return note;
}

void sign(Note& note) {
  const ThreadLog* log = own_log;
  note.thread.store(log != nullptr ? log->number.load() : 0, relaxed);
  note.time.store(now(), relaxed);
}

void take_waiter(Note& note) {
  for (int count = note.waiters.load(relaxed);
       count > 0 && !note.waiters.compare_exchange_weak(count, count - 1, relaxed);) {
  }
}

}  // namespace

Waker last_waker(const void* object) {
  const Note* note = find(object);
  return note != nullptr ? Waker{note->thread.load(relaxed), note->time.load(relaxed)} : Waker{};
}

void leave_note(const void* object) {
  sign(claim(object));
}

void add_waiter(const void* object) {
  ++claim(object).waiters;
}

void remove_waiter(const void* object) {
  if (Note* note = find(object)) take_waiter(*note);
}

void leave_note_if_awaited(const void* object, Wakes wakes) {
  Note* note = find(object);
  if (note == nullptr || note->waiters.load(relaxed) == 0) return;
  if (wakes == Wakes::one) take_waiter(*note);
  if (wakes == Wakes::all) note->waiters.store(0, relaxed);
  sign(*note);
}

}  // namespace hetscope::probe
