#pragma once

#include <cstddef>
#include <string>

// A run's tables may be far larger than the machine's memory. So large blocks lie in a file without a name,
// which is mapped into the process. The kernel caches that file while it has room, and otherwise writes it
// out and reads it back. It is gone when the process is, however that ends.

namespace hetscope::scratch_memory {

/// Smaller blocks stay on the heap.
inline constexpr std::size_t least_block = std::size_t{1} << 16U;

/// From now on, `allocate` may succeed. A forked child gets no blocks, and must not write to its parent's.
void enable();

/// Null if the block belongs on the heap: the process is still small, or the disk has no room for it.
void* allocate(std::size_t size);
/// False if it is no such block.
bool release(void* block);

/// Why a block had to go to the heap, as a sentence. Empty if none had.
std::string fault();

}  // namespace hetscope::scratch_memory
