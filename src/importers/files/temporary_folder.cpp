#include "importers/files/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "base/error.hpp"

namespace hetscope {

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "hetscope-XXXXXX";
  if (error) throw FileError("TMPDIR", error.message());
  if (mkdtemp(name.data()) == nullptr) throw FileError(name, describe_errno(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::unpack(Input& input, std::string_view name) const {
  std::ofstream out{path_ / name, std::ios::binary};
  for (std::string bytes; out && input.read(bytes, 1U << 18U); bytes.clear()) out << bytes;
  if (!out.flush()) {
    throw FileError(input.file(), "it cannot be unpacked into " + path_.parent_path().string() + " (" +
                                      describe_errno(errno) + "); set TMPDIR to another folder");
  }
  return path_ / name;
}

}  // namespace hetscope
