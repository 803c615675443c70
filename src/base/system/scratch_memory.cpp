#include "base/system/scratch_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/extents.hpp"

namespace hetscope::scratch_memory {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
/// A process whose heap is smaller than this touches no disk.
constexpr std::size_t most_on_heap = 48 * mebibyte;
/// The process keeps a sixteenth of its blocks mapped, within these bounds.
constexpr std::size_t resident_part = 16;
constexpr std::size_t least_resident = 32 * mebibyte;
constexpr std::size_t most_resident = 512 * mebibyte;
/// For the command's output, and for other programs.
constexpr std::size_t spare_disk = 512 * mebibyte;
/// The kernel may cache and write the file in units of this size.
constexpr std::size_t huge_page = 2 * mebibyte;
/// Using a freed block's pages again is faster than getting new ones. But those of a larger block would
/// probably be written to the disk before that.
constexpr std::size_t least_discarded = 128 * mebibyte;
/// Linux leaves the addresses far above the heap free, so the mapping can grow there without a reservation.
constexpr std::size_t room_for_heap = 65'536 * mebibyte;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

struct Resident {
  std::size_t heap = 0;
  std::size_t files = 0;
};

class ScratchFile {
 public:
  ScratchFile() {
    if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != 0) folder_ = chosen;
  }

  void* allocate(std::size_t size) {
    if (getpid() != process_ || size > std::numeric_limits<std::size_t>::max() / 4) return nullptr;
    const std::scoped_lock lock{mutex_};
    if (file_ < 0 && (error_ != 0 || resident().heap + size < most_on_heap || !open_file())) return nullptr;
    const Extents::Extent extent = extents_.take(round_up(size, least_block / 16));
    if (const int error = provide(extent.begin / huge_page * huge_page, round_up(extent.end, huge_page))) {
      error_ = error;
      extents_.give_back(extent.begin);
      return nullptr;
    }
    return base_ + extent.begin;
  }

  bool release(void* block) {
    const auto begin = std::bit_cast<std::size_t>(block) - std::bit_cast<std::size_t>(base_);
    if (begin >= mapped_.load(std::memory_order_relaxed)) return false;
    if (getpid() != process_) return true;
    const std::scoped_lock lock{mutex_};
    if (const std::size_t size = extents_.give_back(begin); size >= least_discarded)
      change_room(FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, round_up(begin, huge_page),
                  (begin + size) / huge_page * huge_page);
    return true;
  }

  [[nodiscard]] std::string fault() const {
    if (error_ == 0 || error_ == ENOMEM) return {};
    return fmt::format(
        "Its tables could lie on a disk, but not in {}: {}. Set TMPDIR to a folder on a local disk with "
        "room.",
        folder_, error_ == EMEDIUMTYPE ? "that is in memory itself" : describe_errno(error_));
  }

 private:
  [[nodiscard]] Resident resident() const {
    std::array<char, 128> text{};
    std::size_t all = 0;
    std::size_t files = 0;
    if (pread(statm_, text.data(), text.size() - 1, 0) <= 0) return {};
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel's numbers are sound
    std::sscanf(text.data(), "%*u %zu %zu", &all, &files);
    const auto page = static_cast<std::size_t>(getpagesize());
    return {(all - files) * page, files * page};
  }

  bool open_file() {
    struct statfs disk{};
    const bool is_in_memory = statfs(folder_.c_str(), &disk) == 0 && disk.f_type == TMPFS_MAGIC;
    if (!is_in_memory) file_ = open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (file_ < 0) error_ = is_in_memory ? EMEDIUMTYPE : errno;
    if (file_ >= 0) start_evicting();
    return file_ >= 0;
  }

  // NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
  int change_room(int mode, std::size_t begin, std::size_t end) {
    return fallocate(file_, mode, static_cast<off_t>(begin), static_cast<off_t>(end - begin));
  }

  /// Takes the room on the disk now, since a later lack of it could only be told by a signal. Returns an
  /// errno.
  int provide(std::size_t begin, std::size_t end) {
    struct statfs disk{};
    rlimit limit{};
    struct stat file{};
    if (fstatfs(file_, &disk) != 0 || fstat(file_, &file) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
      return errno;
    if (end > limit.rlim_cur) return EFBIG;
    const std::size_t size = std::max<std::size_t>(end, mapped_);
    const std::size_t held = std::min(static_cast<std::size_t>(file.st_blocks) * S_BLKSIZE, size);
    const std::size_t most_new = std::min(end - begin, size - held);
    if (most_new > 0 && disk.f_bavail * static_cast<std::size_t>(disk.f_bsize) < most_new + spare_disk)
      return ENOSPC;
    if (change_room(0, begin, end) != 0) return errno;
    if (end <= mapped_) return 0;
    char* const next = base_ + mapped_;
    const void* const added = mmap(next, end - mapped_, PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_FIXED_NOREPLACE, file_, static_cast<off_t>(mapped_));
    if (added != next) return ENOMEM;
    madvise(next, end - mapped_, MADV_HUGEPAGE);
    mapped_ = end;
    return 0;
  }

  /// The thread takes no signal, since the others may have blocked some in order to wait for them.
  void start_evicting() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const auto run = [](void* self) -> void* {
      for (;;) std::this_thread::sleep_for(static_cast<ScratchFile*>(self)->evict());
    };
    pthread_create(&thread, nullptr, run, this);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  /// Batch systems end a job by what its processes have mapped, so this unmaps all pages when they are too
  /// many. They stay in the kernel's cache, and those in use come back at once. Returns when to look again.
  std::chrono::microseconds evict() {
    const std::size_t budget = std::clamp(mapped_ / resident_part, least_resident, most_resident);
    if (resident().files > of_libraries_ + budget) madvise(base_, mapped_, MADV_DONTNEED);
    return std::chrono::microseconds{500} * (budget / least_resident);
  }

  std::string folder_ = "/var/tmp";  // /tmp is often in memory
  pid_t process_ = getpid();
  int statm_ = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::size_t of_libraries_ = resident().files;
  char* base_ =
      std::bit_cast<char*>(round_up(std::bit_cast<std::size_t>(sbrk(0)) + room_for_heap, huge_page));
  std::atomic<std::size_t> mapped_ = 0;
  std::mutex mutex_;
  int file_ = -1;
  int error_ = 0;
  Extents extents_;
};

/// Never destroyed, since blocks are released until the process ends.
std::atomic<ScratchFile*> scratch_file = nullptr;

}  // namespace

void enable() {
  static auto* const file = new ScratchFile;
  scratch_file = file;
}

void* allocate(std::size_t size) {
  ScratchFile* const file = scratch_file;
  return file == nullptr ? nullptr : file->allocate(size);
}

bool release(void* block) {
  ScratchFile* const file = scratch_file;
  return file != nullptr && file->release(block);
}

std::string fault() {
  const ScratchFile* const file = scratch_file;
  return file == nullptr ? std::string{} : file->fault();
}

}  // namespace hetscope::scratch_memory
