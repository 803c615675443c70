#pragma once

#include "format/core_records.hpp"
#include "probe/system/system.hpp"

namespace hetscope::probe {

inline constexpr std::size_t most_cores = 2048;
using CoreMask = std::array<std::uint8_t, most_cores / 8>;

/// Reads how long the machine's cores idled, and how long a CPU quota held the process back. All zeros is its
/// initial state.
class CoreLoadReader {
 public:
  /// Since the last call, and without the duration.
  format::CoreLoad read(const CoreMask& cores);

 private:
  Duration read_idle(const CoreMask& cores);

  std::array<char, 128 * most_cores> text_;
  std::array<std::int64_t, most_cores> idle_ticks_;
  Duration throttled_;
};

}  // namespace hetscope::probe
