#include "base/system/scratch_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/system/descriptor.hpp"

namespace hetscope::scratch_memory {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
/// A process that is smaller than this touches no disk.
constexpr std::size_t most_on_heap = 48 * mebibyte;
/// The process keeps a sixteenth of its blocks mapped, within these bounds.
constexpr std::size_t resident_part = 16;
constexpr std::size_t least_resident = 32 * mebibyte;
constexpr std::size_t most_resident = 1024 * mebibyte;
/// For the command's output, and for other programs.
constexpr std::size_t spare_disk = 512 * mebibyte;
/// Linux allows a process 65,530 mappings.
constexpr std::size_t most_blocks = 50'000;

struct Resident {
  std::size_t heap = 0;
  std::size_t files = 0;
};

class Blocks {
 public:
  Blocks() {
    if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != 0) folder_ = chosen;
  }

  void* allocate(std::size_t size) {
    const std::scoped_lock lock{mutex};
    if (!evicts_ && resident().heap + size < most_on_heap) return nullptr;
    void* const block = sizes_.size() < most_blocks ? map_file(size) : nullptr;
    if (block == nullptr) return nullptr;
    sizes_.emplace(block, size);
    total_ += size;
    if (!std::exchange(evicts_, true)) start_evicting();
    return block;
  }

  bool release(void* block) {
    decltype(sizes_)::node_type entry;
    {
      const std::scoped_lock lock{mutex};
      entry = sizes_.extract(block);
      if (!entry) return false;
      total_ -= entry.mapped();
    }
    munmap(block, entry.mapped());
    return true;
  }

  [[nodiscard]] std::string fault() const {
    if (error_ == 0) return {};
    return fmt::format(
        "Its tables could lie on a disk, but not in {}: {}. Set TMPDIR to a folder on a local disk with "
        "room.",
        folder_, error_ == EMEDIUMTYPE ? "it is in memory itself" : describe_errno(error_));
  }

  std::mutex mutex;

 private:
  [[nodiscard]] Resident resident() const {
    std::array<char, 128> text{};
    std::size_t all = 0;
    std::size_t files = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel's numbers are sound
    if (pread(statm_.get(), text.data(), text.size() - 1, 0) > 0)
      std::sscanf(text.data(), "%*u %zu %zu", &all, &files);
    const auto page = static_cast<std::size_t>(getpagesize());
    return {(all - files) * page, files * page};
  }

  /// Takes the block's room on the disk now, since a later lack of it could only be told by a signal.
  static int reserve(int file, std::size_t size) {
    struct statfs disk{};
    rlimit limit{};
    if (file < 0 || fstatfs(file, &disk) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0) return errno;
    if (disk.f_type == TMPFS_MAGIC) return EMEDIUMTYPE;
    if (size > limit.rlim_cur) return EFBIG;
    if (disk.f_bavail * static_cast<std::size_t>(disk.f_bsize) < size + spare_disk) return ENOSPC;
    return fallocate(file, 0, 0, static_cast<off_t>(size)) == 0 ? 0 : errno;
  }

  void* map_file(std::size_t size) {
    const Descriptor file{open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600)};
    error_ = reserve(file.get(), size);
    if (error_ != 0) return nullptr;
    void* const block = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    return block == MAP_FAILED ? nullptr : block;
  }

  void start_evicting() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const auto run = [](void* self) -> void* {
      for (;;) std::this_thread::sleep_for(static_cast<Blocks*>(self)->evict());
    };
    pthread_create(&thread, nullptr, run, this);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  /// Batch systems end a job by what its processes have mapped, so this unmaps all pages when they are too
  /// many. They stay in the kernel's cache, and those in use come back at once. Returns when to look again.
  std::chrono::microseconds evict() {
    const std::scoped_lock lock{mutex};
    const std::size_t budget = std::clamp(total_ / resident_part, least_resident, most_resident);
    if (resident().files > of_libraries_ + budget) {
      for (const auto& [block, size] : sizes_) madvise(block, size, MADV_DONTNEED);
    }
    return std::chrono::microseconds{500} * (budget / least_resident);
  }

  std::string folder_ = "/var/tmp";  // /tmp is often in memory
  Descriptor statm_{open("/proc/self/statm", O_RDONLY | O_CLOEXEC)};
  std::size_t of_libraries_ = resident().files;
  std::map<void*, std::size_t> sizes_;
  std::size_t total_ = 0;
  bool evicts_ = false;
  int error_ = 0;
};

/// Never destroyed, since blocks are released until the process ends.
std::atomic<Blocks*> blocks = nullptr;

}  // namespace

void enable() {
  static std::once_flag once;
  std::call_once(once, [] {
    blocks = new Blocks;
    const auto unlock = [] { blocks.load()->mutex.unlock(); };
    pthread_atfork([] { blocks.load()->mutex.lock(); }, unlock, unlock);
  });
}

void* allocate(std::size_t size) {
  Blocks* const all = blocks;
  return all == nullptr ? nullptr : all->allocate(size);
}

bool release(void* block) {
  constexpr std::uintptr_t least_page = 4096;
  if (std::bit_cast<std::uintptr_t>(block) % least_page != 0) return false;
  Blocks* const all = blocks;
  return all != nullptr && all->release(block);
}

std::string fault() {
  Blocks* const all = blocks;
  return all == nullptr ? std::string{} : all->fault();
}

}  // namespace hetscope::scratch_memory
