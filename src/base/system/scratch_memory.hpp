#pragma once

#include <cstddef>
#include <string>

// A run's tables may be far larger than the machine's memory. So each large block is a file without a name,
// mapped into the process. The kernel caches such files while it has room, and otherwise writes them out and
// reads them back. They are gone when the process is, however it ends.

namespace hetscope::scratch_memory {

/// Smaller blocks are not worth a file.
inline constexpr std::size_t least_block = std::size_t{1} << 18U;

/// From now on, `allocate` may succeed. A forked child shares its parent's blocks, and must not write to
/// them.
void enable();

/// Null if the block belongs on the heap: the process is still small, or the disk has no room for it.
void* allocate(std::size_t size);
/// False if it is no such block.
bool release(void* block);

/// Why the last block that was refused got no file, as a sentence. Empty if none was.
std::string fault();

}  // namespace hetscope::scratch_memory
