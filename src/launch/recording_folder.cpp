#include "launch/recording_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "format/file.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;

/// False if the folder is in use. Of two runs that race for it, only one creates the manifest.
bool claim(const fs::path& folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) return false;
  fs::create_directories(folder);
  const int manifest = open((folder / format::manifest_name).c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (manifest < 0 && errno != EEXIST) throw FileError(folder, describe_errno(errno));
  return manifest >= 0 && close(manifest) == 0;
}

}  // namespace

fs::path create_recording_folder(const fs::path& wanted, const fs::path& program) try {
  if (!wanted.empty()) {
    if (claim(wanted)) return wanted;
    throw FileError(wanted, "it exists already, and hetscope overwrites nothing; give -o a new folder");
  }
  for (int number = 1;; ++number) {
    fs::path folder = fmt::format("hetscope-{}-{}", program.filename().string(), number);
    if (claim(folder)) return folder;
  }
} catch (const fs::filesystem_error& error) {
  throw FileError(error.path1(), error.code().message());
}

std::optional<fs::path> newest_recording(const fs::path& parent) {
  std::optional<fs::path> newest;
  const auto started = [](const fs::path& folder) {
    return fs::last_write_time(folder / format::manifest_name);
  };
  for (const fs::directory_entry& entry : fs::directory_iterator{parent}) {
    const fs::path& folder = entry.path();
    if (!format::has_magic(folder / format::manifest_name)) continue;
    if (!newest || started(folder) > started(*newest)) newest = folder.lexically_normal();
  }
  return newest;
}

}  // namespace hetscope
