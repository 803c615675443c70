// The libFuzzer target for every reader. Inputs are known by their content, so the seeds choose the parser.
// A folder is its files one after the other, each after a line "@@file NAME".

#include <tbb/global_control.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "analysis/report.hpp"
#include "base/error.hpp"
#include "importers/files/temporary_folder.hpp"
#include "importers/load.hpp"

namespace {

namespace fs = std::filesystem;
using namespace hetscope;

fs::path write_input(std::string_view bytes, const fs::path& place) {
  constexpr std::string_view mark = "@@file ";
  if (!bytes.starts_with(mark)) {
    std::ofstream{place} << bytes;
    return place;
  }
  fs::create_directory(place);
  while (!bytes.empty()) {
    std::string_view file = bytes.substr(0, bytes.find(mark, 1));
    bytes.remove_prefix(file.size());
    const std::size_t line = std::min(file.find('\n'), file.size());
    const std::string_view name = file.substr(mark.size(), line - mark.size());
    if (name.starts_with('/') || name.find("..") != std::string_view::npos) continue;
    file.remove_prefix(std::min(line + 1, file.size()));
    std::error_code ignored;
    fs::create_directories((place / name).parent_path(), ignored);
    std::ofstream{place / name} << file;
  }
  return place;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // With one thread, an input always takes the same way.
  static const tbb::global_control one_thread{tbb::global_control::max_allowed_parallelism, 1};
  const TemporaryFolder folder;
  const fs::path input = write_input({reinterpret_cast<const char*>(data), size}, folder / "input");
  try {
    const Report report = analyse(load_trace({&input, 1}));
    if (report.critical_path.total().time != report.window) std::abort();
  } catch (const FileError&) {
    return 0;  // any other exception is a fault
  }
  return 0;
}
