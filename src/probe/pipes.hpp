#pragma once

#include "probe/session.hpp"
#include "probe/thread_waits.hpp"

// The two ends of a pipe share no memory for a note. So each process records its own waits, and those of its
// calls that may end another's, and the importer pairs them by pipe and time. All of it is safe in a signal
// handler. A socket within the host counts as a pipe in each direction.

namespace hetscope::probe::pipes {

/// A shorter call may only have copied a pipeful.
inline constexpr Duration shortest_wait = 50us;

enum class End : std::uint8_t { reading, writing };

/// What is known of the descriptors with one remainder. It may be out of date, which costs only edges.
struct alignas(64) Descriptor {
  std::atomic<int> unchecked_calls;  ///< that are yet to pass before it is looked at again
  std::atomic<bool> may_be_pipe;
  std::array<std::atomic<Time>, 2> last_noted;  ///< by End
  std::atomic<Field> socket;                    ///< the inode of the last that was looked at
  std::array<std::atomic<Field>, 2> channels;   ///< its pipes, by End
};
inline constinit std::array<Descriptor, 1024> descriptors{};

inline Descriptor& descriptor_of(int file) {
  return descriptors[static_cast<unsigned>(file) % descriptors.size()];
}

/// Null also once the probe must make no system call.
inline ThreadLog* log_for_pipes() {
  return is_confined.load(std::memory_order_relaxed) ? nullptr : log_for_waits();
}

/// Whether this call may go by the last look at the descriptor, which found no pipe.
inline bool passes_unchecked(int file) {
  std::atomic<int>& calls = descriptor_of(file).unchecked_calls;
  const int left = calls.load(std::memory_order_relaxed);
  if (left > 0) calls.store(left - 1, std::memory_order_relaxed);
  return left > 0;
}

/// For a descriptor that has just been made. It ignores a negative one, and returns it.
int expect(int file);
/// For the two sockets of a pair that has just been made.
void note_pair(int first, int second);
/// For a socket that began to connect at this time, which may end its listener's wait.
void note_connection(int file, Time begin);
/// For a socket that has just been accepted. It ignores a negative one.
void note_accepted(int file);
/// For a read or write that has succeeded.
void note_transfer(ThreadLog& log, int file, End end, Interval time);
/// Returns whether the descriptor is a pipe. The reason says how it ended the poll.
bool note_poll(ThreadLog& log, int file, format::Reason reason, Interval time);
void before_close(int file);
/// For a process that ends or becomes another program.
void before_leaving();

template <class Call>
[[gnu::noinline]] ssize_t time_transfer(int file, End end, Call call) {
  ThreadLog* log = log_for_pipes();
  if (log == nullptr) return call();
  const Time begin = now();
  const ssize_t result = call();
  if (result >= 0) note_transfer(*log, file, end, {begin, now()});
  return result;
}

/// Makes a call that reads or writes.
template <class Call>
ssize_t transfer(int file, End end, Call call) {
  // The probe's own thread has other files under the same numbers.
  return own_log == nullptr || passes_unchecked(file) ? call() : time_transfer(file, end, call);
}

}  // namespace hetscope::probe::pipes
