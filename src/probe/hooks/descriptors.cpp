// Finds the uses of pipes and local sockets among the program's calls on descriptors.

#include "probe/hooks/sleeps.hpp"
#include "probe/pipes.hpp"
#include "probe/system/libc.hpp"

namespace hetscope::probe {
namespace {

using format::Reason;
using pipes::End;

int expect_both(int result, const int* ends) {
  if (result != 0) return result;
  pipes::expect(ends[0]);
  pipes::expect(ends[1]);
  return result;
}

template <class Call>
int accept_from(int listener, Call call) {
  const auto file = static_cast<int>(pipes::transfer(pipes::expect(listener), End::reading, call));
  pipes::note_accepted(file);
  return pipes::expect(file);
}

/// `note` gets the log, the time and the call's result.
template <class Call, class Note>
int time_poll(bool may_wait, Call call, Note note) {
  ThreadLog* log = may_wait ? pipes::log_for_pipes() : nullptr;
  if (log == nullptr) return call();
  const Time begin = now();
  const int ready = call();
  const Interval time{begin, now()};
  if (ready >= 0 && time.length() >= pipes::shortest_wait) note(*log, time, ready);
  return ready;
}

template <class Call>
int poll_list(const pollfd* list, nfds_t count, bool may_wait, Call call) {
  if (count == 0) return time_sleep(call);
  return time_poll(may_wait, call, [=](ThreadLog& log, Interval time, int ready) {
    for (const pollfd& entry : std::span{list, count}) {
      if (ready > 0 && entry.revents == 0) continue;
      const Reason woken = (entry.revents & POLLOUT) != 0 ? Reason::wrote_pipe : Reason::read_pipe;
      if (pipes::note_poll(log, entry.fd, ready > 0 ? woken : Reason::polled_pipe, time)) return;
    }
  });
}

/// A set may be longer than an fd_set.
bool is_in(const fd_set* set, int file) {
  return set != nullptr && (pointer_to<std::uint8_t>(address_of(set))[file / 8] >> (file % 8) & 1) != 0;
}

/// A call that runs out of time clears its sets, so that is left to the samples.
template <class Call>
int poll_sets(int count, const fd_set* readable, const fd_set* writable, Call call) {
  if (count == 0) return time_sleep(call);  // as CPython does before 3.11
  return time_poll(true, call, [=](ThreadLog& log, Interval time, int ready) {
    for (int file = 0; file < std::min(count, FD_SETSIZE) && ready > 0; ++file) {
      const bool has_data = is_in(readable, file);
      if (!has_data && !is_in(writable, file)) continue;
      if (pipes::note_poll(log, file, has_data ? Reason::read_pipe : Reason::wrote_pipe, time)) return;
      --ready;
    }
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): _FORTIFY_SOURCE calls those
extern "C" {

int pipe(int ends[2]) noexcept {  // NOLINT(modernize-avoid-c-arrays)
  return expect_both(libc().pipe(ends), ends);
}

int pipe2(int ends[2], int flags) noexcept {  // NOLINT(modernize-avoid-c-arrays)
  return expect_both(libc().pipe2(ends, flags), ends);
}

int socketpair(int domain, int type, int protocol,
               int ends[2]) noexcept {  // NOLINT(modernize-avoid-c-arrays)
  const int result = expect_both(libc().socketpair(domain, type, protocol, ends), ends);
  if (result == 0) pipes::note_pair(ends[0], ends[1]);
  return result;
}

int connect(int file, const sockaddr* address, socklen_t length) {
  const Time begin = pipes::log_for_pipes() == nullptr ? Time{} : now();
  const int result = libc().connect(pipes::expect(file), address, length);
  pipes::note_connection(file, begin);
  return result;
}

int accept(int file, sockaddr* address, socklen_t* length) {
  return accept_from(file, [=] { return libc().accept(file, address, length); });
}

int accept4(int file, sockaddr* address, socklen_t* length, int flags) {
  return accept_from(file, [=] { return libc().accept4(file, address, length, flags); });
}

int dup(int file) noexcept {
  return pipes::expect(libc().dup(file));
}

int dup2(int file, int copy) noexcept {
  return pipes::expect(libc().dup2(file, copy));
}

int dup3(int file, int copy, int flags) noexcept {
  return pipes::expect(libc().dup3(file, copy, flags));
}

int close(int file) {
  pipes::before_close(file);
  return libc().close(file);
}

ssize_t read(int file, void* data, size_t size) {
  return pipes::transfer(file, End::reading, [=] { return libc().read(file, data, size); });
}

ssize_t __read_chk(int file, void* data, size_t size, size_t room) {
  return pipes::transfer(file, End::reading, [=] { return libc().__read_chk(file, data, size, room); });
}

ssize_t readv(int file, const iovec* parts, int count) {
  return pipes::transfer(file, End::reading, [=] { return libc().readv(file, parts, count); });
}

ssize_t write(int file, const void* data, size_t size) {
  return pipes::transfer(file, End::writing, [=] { return libc().write(file, data, size); });
}

ssize_t writev(int file, const iovec* parts, int count) {
  return pipes::transfer(file, End::writing, [=] { return libc().writev(file, parts, count); });
}

ssize_t recv(int file, void* data, size_t size, int flags) {
  return pipes::transfer(file, End::reading, [=] { return libc().recv(file, data, size, flags); });
}

ssize_t __recv_chk(int file, void* data, size_t size, size_t room, int flags) {
  return pipes::transfer(file, End::reading,
                         [=] { return libc().__recv_chk(file, data, size, room, flags); });
}

ssize_t recvfrom(int file, void* data, size_t size, int flags, sockaddr* from, socklen_t* length) {
  return pipes::transfer(file, End::reading,
                         [=] { return libc().recvfrom(file, data, size, flags, from, length); });
}

ssize_t __recvfrom_chk(int file, void* data, size_t size, size_t room, int flags, sockaddr* from,
                       socklen_t* length) {
  return pipes::transfer(file, End::reading,
                         [=] { return libc().__recvfrom_chk(file, data, size, room, flags, from, length); });
}

ssize_t recvmsg(int file, msghdr* message, int flags) {
  return pipes::transfer(file, End::reading, [=] { return libc().recvmsg(file, message, flags); });
}

ssize_t send(int file, const void* data, size_t size, int flags) {
  return pipes::transfer(file, End::writing, [=] { return libc().send(file, data, size, flags); });
}

ssize_t sendto(int file, const void* data, size_t size, int flags, const sockaddr* to, socklen_t length) {
  return pipes::transfer(file, End::writing,
                         [=] { return libc().sendto(file, data, size, flags, to, length); });
}

ssize_t sendmsg(int file, const msghdr* message, int flags) {
  return pipes::transfer(file, End::writing, [=] { return libc().sendmsg(file, message, flags); });
}

int poll(pollfd* list, nfds_t count, int timeout) {
  return poll_list(list, count, timeout != 0, [=] { return libc().poll(list, count, timeout); });
}

int __poll_chk(pollfd* list, nfds_t count, int timeout, size_t room) {
  return poll_list(list, count, timeout != 0, [=] { return libc().__poll_chk(list, count, timeout, room); });
}

int ppoll(pollfd* list, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return poll_list(list, count, true, [=] { return libc().ppoll(list, count, timeout, mask); });
}

int __ppoll_chk(pollfd* list, nfds_t count, const timespec* timeout, const sigset_t* mask, size_t room) {
  return poll_list(list, count, true, [=] { return libc().__ppoll_chk(list, count, timeout, mask, room); });
}

int select(int count, fd_set* readable, fd_set* writable, fd_set* faulty, timeval* timeout) {
  return poll_sets(count, readable, writable,
                   [=] { return libc().select(count, readable, writable, faulty, timeout); });
}

int pselect(int count, fd_set* readable, fd_set* writable, fd_set* faulty, const timespec* timeout,
            const sigset_t* mask) {
  return poll_sets(count, readable, writable,
                   [=] { return libc().pselect(count, readable, writable, faulty, timeout, mask); });
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace hetscope::probe
