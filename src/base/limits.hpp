#pragma once

#include <cstddef>
#include <cstdint>

// What no real trace comes near. docs/traces.md states them.

namespace hetscope::limits {

inline constexpr std::uint64_t file_bytes = 256'000'000'000;
inline constexpr std::size_t record_bytes = 128'000'000;
inline constexpr std::size_t nesting = 1000;
inline constexpr std::uint64_t compression_ratio = 500;
/// A small file may pack as well as it likes.
inline constexpr std::uint64_t bytes_at_any_ratio = 64'000'000;

}  // namespace hetscope::limits
