#include "base/system/file_stamps.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

namespace hetscope {
namespace {

namespace fs = std::filesystem;

/// Returns false if the stamp cannot tell.
bool add_stamp(const fs::path& path, std::chrono::system_clock::time_point since, std::string& stamps) {
  using namespace std::chrono;
  struct stat status{};
  stamps.append(path.native()).push_back('\0');
  if (stat(path.c_str(), &status) != 0) return errno == ENOENT;
  if (S_ISDIR(status.st_mode)) return true;
  const nanoseconds changed = seconds{status.st_ctim.tv_sec} + nanoseconds{status.st_ctim.tv_nsec};
  const nanoseconds tick = status.st_ctim.tv_nsec == 0 ? nanoseconds{2s} : nanoseconds{20ms};
  stamps += fmt::format("{} {} {} {} {}.{}\n", status.st_dev, status.st_ino, status.st_size, changed.count(),
                        status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  return S_ISREG(status.st_mode) && changed + tick < since.time_since_epoch();
}

}  // namespace

std::optional<std::string> stamps_of(const std::vector<fs::path>& paths,
                                     std::chrono::system_clock::time_point since) try {
  constexpr std::size_t most_files = 100'000;
  std::set<fs::path> all{paths.begin(), paths.end()};
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) continue;
    for (const fs::path& inner :
         fs::recursive_directory_iterator{path, fs::directory_options::follow_directory_symlink}) {
      all.insert(inner);
      if (all.size() > most_files) return {};
    }
  }
  std::string stamps;
  for (const fs::path& path : all) {
    if (!add_stamp(path, since, stamps)) return {};
  }
  return stamps;
} catch (const fs::filesystem_error&) {
  return {};
}

}  // namespace hetscope
