#pragma once

#include <sys/uio.h>

#include <cstring>
#include <optional>
#include <span>

#include "probe/system/system.hpp"

namespace hetscope::probe {

/// Reads addresses that may be wrong, without a fault.
class Memory {
 public:
  /// Starts afresh. What lies in [begin, end) is sure to stay mapped, and is read without asking the kernel.
  void trust(Address begin, Address end) {
    trusted_begin_ = begin;
    trusted_end_ = end;
    has_block_ = false;
  }

  template <class Plain = Address>
  std::optional<Plain> read(Address address) {
    Plain value;
    if (trusted_begin_ <= address && address < trusted_end_ && sizeof value <= trusted_end_ - address) {
      std::memcpy(&value, pointer_to<char>(address), sizeof value);
      return value;
    }
    const Address offset = address % block_.size();
    if (offset + sizeof value > block_.size()) return peek<Plain>(address);
    if (!has_block_ || block_address_ != address - offset) {
      block_address_ = address - offset;
      has_block_ = copy(block_address_, {block_.data(), block_.size()});
      if (!has_block_) return std::nullopt;
    }
    std::memcpy(&value, &block_[offset], sizeof value);
    return value;
  }

  /// For a single read elsewhere: it keeps the block that was read last.
  template <class Plain>
  static std::optional<Plain> peek(Address address) {
    Plain value{};
    return copy(address, {&value, sizeof value}) ? std::optional{value} : std::nullopt;
  }

  /// Reads many places with one system call. False unless it gets all.
  static bool gather(std::span<const iovec> sources, iovec to) {
    // By thread id: after pthread_exit in main, the process id has no memory.
    return process_vm_readv(gettid(), &to, 1, sources.data(), sources.size(), 0) ==
           static_cast<ssize_t>(to.iov_len);
  }

 private:
  static bool copy(Address from, iovec to) {
    return gather(std::array{iovec{std::bit_cast<void*>(from), to.iov_len}}, to);
  }

  Address trusted_begin_;
  Address trusted_end_;
  Address block_address_;
  bool has_block_;
  std::array<char, 4096> block_;
};

}  // namespace hetscope::probe
