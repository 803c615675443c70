#include "sweep/build.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <fstream>
#include <set>

#include "base/machine_name.hpp"
#include "base/output_rules.hpp"
#include "base/paths.hpp"
#include "format/layout.hpp"
#include "importers/recording/import.hpp"
#include "launch/program.hpp"
#include "sweep/storage.hpp"

namespace hetscope::sweep {
namespace {

namespace fs = std::filesystem;

/// Empty if the name leads to no file.
fs::path file_named(const std::string& name) try {
  std::error_code unreachable;
  fs::path file = fs::is_regular_file(name, unreachable) ? fs::path{name} : find_program(name);
  return fs::is_regular_file(file, unreachable) ? file : fs::path{};
} catch (const FileError&) {
  return {};
}

bool is_code(const fs::path& file) {
  static const std::set<fs::path> scripts{".py", ".sh", ".pl",  ".rb",  ".R",
                                          ".jl", ".js", ".lua", ".jar", ".cl"};
  const std::string start = start_of(file, 4);
  return start == "\177ELF" || start.starts_with("#!") || scripts.contains(file.extension());
}

CodeFile look_at(const fs::path& file, const CodeFile& known = {}) {
  const fs::path whole = fs::absolute(file);
  const bool is_of_system = std::ranges::any_of(std::array{"/usr", "/bin", "/lib", "/lib64"},
                                                [&](const char* folder) { return is_within(whole, folder); });
  CodeFile now{fs::file_size(file), Duration{fs::last_write_time(file).time_since_epoch()}.count(),
               known.checksum, is_of_system ? host_name() : ""};
  if (now.size == known.size && now.written_ns == known.written_ns) return now;
  now.checksum = 0;
  std::ifstream stream{file, std::ios::binary};
  for (std::vector<char> block(1U << 16U); stream.read(block.data(), std::ssize(block)).gcount() > 0;) {
    now.checksum = static_cast<std::uint32_t>(crc32(
        now.checksum, reinterpret_cast<const Bytef*>(block.data()), static_cast<uInt>(stream.gcount())));
  }
  return now;
}

[[noreturn]] void refuse(const Folder& folder, const std::string& name) {
  throw FileError(folder.root, fmt::format("its runs measured another build of {}; give -o a new folder, or "
                                           "bring that build back",
                                           name));
}

void check(const Folder& folder, const Build& build) {
  for (const auto& [name, known] : build) {
    const fs::path file = file_named(name);
    if (!file.empty() && !known.is_made_by_runs && known.contradicts(look_at(file, known)))
      refuse(folder, name);
  }
}

}  // namespace

Build build_of(const Folder& folder) {
  return fs::exists(folder.build()) ? read_build(folder.build()) : Build{};
}

void check_build(const Folder& folder) {
  check(folder, build_of(folder));
}

void note_build(const Folder& folder, std::span<const std::string> words, const fs::path& recording) {
  Build build = build_of(folder);
  check(folder, build);
  std::set<std::string> names{words.begin(), words.end()};
  if (!recording.empty()) names.merge(recording::binaries_of(recording));
  // Runs that have noted nothing tell their build only by their age.
  const std::vector<fs::path> unnoted =
      fs::exists(folder.build()) ? std::vector<fs::path>{} : folder.profiles();
  const std::size_t known = build.size();
  for (const std::string& name : names) {
    const fs::path file = build.contains(name) ? fs::path{} : file_named(name);
    if (file.empty() || !is_code(file)) continue;
    const auto is_older = [&](const fs::path& other) {
      return fs::last_write_time(other) < fs::last_write_time(file);
    };
    const bool is_new = !recording.empty() && is_older(recording / format::manifest_name);
    if (!is_new && std::ranges::any_of(unnoted, is_older)) refuse(folder, name);
    (build[name] = look_at(file)).is_made_by_runs = is_new;
  }
  if (build.size() > known) save_build(folder.build(), build);
}

}  // namespace hetscope::sweep
