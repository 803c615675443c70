#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

namespace hetscope::kernel_replay {

/// Whether eight bytes that a kernel is given may be a pointer. Few numbers are the address of mapped memory.
inline bool looks_like_pointer(std::uintptr_t word) {
  unsigned char is_resident = 0;
  return mincore(std::bit_cast<void*>(word - word % static_cast<std::uintptr_t>(getpagesize())), 1,
                 &is_resident) == 0;
}

/// Where pointers would lie in these bytes.
template <class Bytes>
std::vector<std::uintptr_t> words_in(const Bytes& bytes) {
  std::vector<std::uintptr_t> words(bytes.size() / sizeof(std::uintptr_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * sizeof(std::uintptr_t));
  return words;
}

}  // namespace hetscope::kernel_replay
