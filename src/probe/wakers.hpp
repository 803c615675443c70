#pragma once

#include "probe/system/system.hpp"

// A thread that lets another go on leaves a note under the address of the lock or condition, for the other to
// read when it wakes. Nothing is written while nobody waits. All of it is safe in a signal handler.

namespace hetscope::probe {

struct Waker {
  Field thread = 0;  ///< none if the probe has not met it
  Time time;
};

/// What the note says; it may be that of an earlier wait.
Waker last_waker(const void* object);
/// For an object that is known to have a waiter.
void leave_note(const void* object);

/// For objects that do not show their waiters. One that is never taken back costs only needless notes.
void add_waiter(const void* object);
void remove_waiter(const void* object);

/// How many waiters an operation surely wakes, which so need no later note.
enum class Wakes : std::uint8_t { perhaps, one, all };
void leave_note_if_awaited(const void* object, Wakes wakes);

}  // namespace hetscope::probe
