#include "probe/pipes.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <utility>

#include "probe/sockets.hpp"

namespace hetscope::probe::pipes {
namespace {

using format::Milestone;
using format::Reason;

constexpr auto relaxed = std::memory_order_relaxed;
/// Spread over so many reads or writes of a file, a look costs each a few nanoseconds.
constexpr int calls_between_looks = 64;

constinit std::atomic<int> highest_pipe = STDERR_FILENO;

void remember_pipe(int file) {
  descriptor_of(file).may_be_pipe.store(true, relaxed);
  if (file > highest_pipe.load(relaxed) && file < std::ssize(descriptors)) highest_pipe.store(file, relaxed);
}

struct Pipe {
  Field number = 0;  ///< zero if the descriptor has none
  bool is_socket = false;
};

Field pipe_of_socket(int file, Field inode, End end) {
  Descriptor& descriptor = descriptor_of(file);
  if (descriptor.socket.load(relaxed) != inode) {
    const std::optional<Channels> channels = channels_of_socket(file, inode);
    if (!channels) return 0;
    descriptor.channels[0].store(channels->incoming, relaxed);
    descriptor.channels[1].store(channels->outgoing, relaxed);
    descriptor.socket.store(inode, relaxed);
  }
  return descriptor.channels[static_cast<std::size_t>(end)].load(relaxed);
}

Pipe look_at(int file, End end) {
  const KeepErrno keep;
  struct stat status{};
  Pipe pipe;
  if (fstat(file, &status) == 0 && S_ISFIFO(status.st_mode)) pipe = {status.st_dev << 40U ^ status.st_ino};
  if (S_ISSOCK(status.st_mode)) pipe = {pipe_of_socket(file, status.st_ino, end), true};
  if (pipe.number != 0) {
    remember_pipe(file);
    return pipe;
  }
  Descriptor& descriptor = descriptor_of(file);
  // The child of a vfork shares this table, but has descriptors of its own.
  if (descriptor.may_be_pipe.load(relaxed) && !is_recording_process()) return {};
  descriptor.may_be_pipe.store(false, relaxed);
  descriptor.unchecked_calls.store(calls_between_looks, relaxed);
  return {};
}

/// Whether the thread has slept since it last asked. If not, its long call only copied or was preempted.
bool has_slept() {
  static constinit thread_local long sleeps [[gnu::tls_model("initial-exec")]] = 0;
  const KeepErrno keep;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  // Some sandboxes count none.
  return std::exchange(sleeps, usage.ru_nvcsw) != usage.ru_nvcsw || usage.ru_nvcsw == 0;
}

void record_pair(ThreadLog& log, Field one, Field other) {
  record_milestone(log, now(), Milestone::pairs_sockets, one << 32U | other);
}

/// What it writes in leaving comes after the recording's end, so its ends stand for that too.
[[gnu::destructor]] void at_exit() {
  before_leaving();
}

}  // namespace

int expect(int file) {
  if (file < 0 || own_log == nullptr) return file;
  remember_pipe(file);
  descriptor_of(file).unchecked_calls.store(0, relaxed);
  for (std::atomic<Time>& time : descriptor_of(file).last_noted) time.store(Time{}, relaxed);
  return file;
}

void note_pair(int first, int second) {
  ThreadLog* log = log_for_pipes();
  const KeepErrno keep;
  struct stat one{};
  struct stat other{};
  if (log != nullptr && fstat(first, &one) == 0 && fstat(second, &other) == 0)
    record_pair(*log, one.st_ino, other.st_ino);
}

void note_connection(int file, Time begin) {
  ThreadLog* log = log_for_pipes();
  if (log == nullptr) return;
  const KeepErrno keep;
  if (const Field pipe = pipe_to_listener(file); pipe != 0)
    record_milestone(*log, begin, Milestone::writes_pipe, pipe);
}

void note_accepted(int file) {
  ThreadLog* log = log_for_pipes();
  const KeepErrno keep;
  struct stat own{};
  if (log == nullptr || file < 0 || fstat(file, &own) != 0) return;
  if (const Field peer = inode_of_peer(file, own.st_ino); peer != 0) record_pair(*log, own.st_ino, peer);
}

void note_transfer(ThreadLog& log, int file, End end, Interval time) {
  // This close behind another call, it hardly ends a wait that is long enough to be recorded.
  std::atomic<Time>& last_noted = descriptor_of(file).last_noted[static_cast<std::size_t>(end)];
  const bool is_long = time.length() >= shortest_wait;
  if (!is_long && time.begin - last_noted.load(relaxed) < shortest_wait / 2) return;
  const auto [pipe, is_socket] = look_at(file, end);
  if (pipe == 0) return;
  last_noted.store(time.begin, relaxed);
  const bool reads = end == End::reading;
  record_milestone(log, time.begin, reads ? Milestone::reads_pipe : Milestone::writes_pipe, pipe);
  if (!is_long || !has_slept()) return;
  if (reads) return record_wait(log, is_socket ? "socket read" : "pipe read", time, Reason::read_pipe, pipe);
  record_wait(log, is_socket ? "socket write" : "pipe write", time, Reason::wrote_pipe, pipe);
}

bool note_poll(ThreadLog& log, int file, Reason reason, Interval time) {
  if (file < 0 || passes_unchecked(file)) return false;
  const auto [pipe, is_socket] = look_at(file, reason == Reason::wrote_pipe ? End::writing : End::reading);
  if (pipe != 0 && has_slept()) record_wait(log, is_socket ? "socket poll" : "pipe poll", time, reason, pipe);
  return pipe != 0;
}

void before_close(int file) {
  ThreadLog* log = log_for_pipes();
  if (log == nullptr || (file > STDERR_FILENO && !descriptor_of(file).may_be_pipe.load(relaxed))) return;
  const KeepErrno keep;
  if (const Field pipe = look_at(file, End::writing).number;
      pipe != 0 && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY)
    record_milestone(*log, now(), Milestone::closes_pipe, pipe);
}

void before_leaving() {
  if (log_for_pipes() == nullptr || !is_recording_process()) return;
  for (int file = STDOUT_FILENO; file <= highest_pipe.load(relaxed); ++file) before_close(file);
}

}  // namespace hetscope::probe::pipes
