// `new` puts a run's large tables in a scratch file. For the rest, Linux promises memory that it does not
// have, and kills the process that then uses it. So `new` looks what is left, and throws in time for a
// message. It also asks for huge pages: in small ones, faults and TLB misses cost a fifth of an analysis.

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // which have their own

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "base/system/memory.hpp"
#include "base/system/scratch_memory.hpp"

namespace {

constexpr std::size_t batch = std::size_t{1} << 20U;
/// For what libraries take without `new`, and for the message.
constexpr std::size_t reserve = 32 * batch;

/// What may be allocated before the next look.
std::atomic<std::int64_t> allowance = reserve;
thread_local std::size_t uncounted = 0;

void require_room(std::size_t size) {
  uncounted += size;
  if (uncounted < batch) return;
  allowance -= static_cast<std::int64_t>(std::exchange(uncounted, 0));
  if (allowance > 0) return;
  const std::uint64_t available = hetscope::available_memory();
  if (available < reserve || available - reserve < size) throw hetscope::OutOfMemory{};
  allowance = static_cast<std::int64_t>((available - reserve - size) / 4);
}

}  // namespace

void* operator new(std::size_t size) {
  if (size >= hetscope::scratch_memory::least_block) {
    if (void* const block = hetscope::scratch_memory::allocate(size)) return block;
  }
  require_room(size);
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  void* const memory = std::malloc(std::max<std::size_t>(size, 1));
  if (memory == nullptr) throw hetscope::OutOfMemory{};
  if (void* aligned = memory; std::align(huge_page, huge_page, aligned, size) != nullptr)
    madvise(aligned, size / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

void operator delete(void* memory) noexcept {
  if (!hetscope::scratch_memory::release(memory)) std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}

#endif
