#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdint>
#include <ctime>
#include <string_view>

#include "base/time.hpp"
#include "format/records.hpp"

// What the probe needs of the system. All of it is safe in a signal handler and after a fork.

namespace hetscope::probe {

using namespace std::chrono_literals;
using format::Field;
using Address = std::uintptr_t;

constexpr Field field(Duration duration) {
  return static_cast<Field>(duration.count());
}
constexpr Field field(Time time) {
  return field(time.time_since_epoch());
}

inline Duration to_duration(timespec time) {
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}
inline timespec to_timespec(Duration duration) {
  return {duration / 1s, (duration % 1s).count()};
}

inline Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return to_duration(time);
}
inline Time now() {
  return Time{read_clock(CLOCK_MONOTONIC)};
}

/// Spread evenly over [0, range), which keeps samples out of step with a program's loops.
inline Duration scatter(Time seed, Duration range) {
  const Field mixed = field(seed) * 0x9E3779B97F4A7C15U >> 24U;
  return range > 0ns ? Duration{mixed % field(range)} : 0ns;
}

/// A number below two to the power of `bits`.
constexpr std::size_t hash_to_bits(Address address, unsigned bits) {
  return address * 0x9E3779B97F4A7C15U >> (64 - bits);
}

/// Folds a value into a hash.
constexpr Field mix(Field hash, Field value) {
  return (std::rotl(hash, 23) ^ value) * 0x9E3779B97F4A7C15U;
}

template <class Pointee>
const Pointee* pointer_to(Address address) {
  return std::bit_cast<const Pointee*>(address);
}
inline Address address_of(const void* pointer) {
  return std::bit_cast<Address>(pointer);
}

/// Zeroed memory for an object whose initial state is all zeros. It costs nothing until touched. Null on
/// failure.
template <class Object>
Object* map_zeroed() {
  void* memory = mmap(nullptr, sizeof(Object), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, sizeof(Object), MADV_NOHUGEPAGE);
  return static_cast<Object*>(memory);
}

/// Sleeps while `word` is `value`, until woken or `deadline`. Unlike libc's waits, it is no cancellation
/// point.
template <class Word>
void wait_while(const std::atomic<Word>& word, Word value, Time deadline) {
  static_assert(sizeof word == 4);
  const timespec until = to_timespec(deadline.time_since_epoch());
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value, &until, nullptr, FUTEX_BITSET_MATCH_ANY);
}
template <class Word>
void wake_all(std::atomic<Word>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}
inline void nap() {
  wait_while(std::atomic<int>{0}, 0, now() + 50us);
}

/// Calls `visit` with each name in a folder, and with the descriptor that lists them. False if it cannot be
/// opened. opendir would call malloc, which the program may have replaced and not yet set up.
template <class Visitor>
bool for_each_name(const char* folder, Visitor visit) {
  const int listing = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (listing < 0) return false;
  alignas(dirent64) std::array<char, 2048> room{};
  for (ssize_t size = 0; (size = getdents64(listing, room.data(), room.size())) > 0;) {
    for (const char* at = room.data(); at < room.data() + size;) {
      const auto* item = reinterpret_cast<const dirent64*>(at);
      visit(std::string_view{static_cast<const char*>(item->d_name)}, listing);
      at += item->d_reclen;
    }
  }
  close(listing);
  return true;
}

/// The program must find errno as it left it.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// Builds a path without the heap. What does not fit is dropped.
class PathBuffer {
 public:
  PathBuffer& operator<<(std::string_view text) {
    size_ += text.copy(&bytes_[size_], bytes_.size() - 1 - size_);
    return *this;
  }
  PathBuffer& operator<<(std::int64_t number) {
    std::array<char, 20> digits{};
    return *this << std::string_view{digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr};
  }
  [[nodiscard]] const char* c_str() const { return bytes_.data(); }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, PATH_MAX + 256> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace hetscope::probe
