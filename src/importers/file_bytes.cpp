#include "importers/file_bytes.hpp"

#include <zlib.h>

#include <cerrno>
#include <memory>

#include "base/error.hpp"

namespace hetscope {

std::string read_file(const std::filesystem::path& file, const Progress& progress) {
  constexpr unsigned block = 1U << 20U;
  constexpr std::size_t largest = 4'000'000'000;  // simdjson indexes a document with 32 bits
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream{gzopen(file.c_str(), "rbe"), gzclose};
  if (!stream) throw FileError(file, describe_errno(errno));

  const std::string stage = "reading " + file.filename().string();
  const auto stored = std::filesystem::is_regular_file(file) ? std::filesystem::file_size(file) : 0;
  std::string bytes;
  bytes.reserve(std::min<std::size_t>(stored, largest) + (std::size_t{2} * block));
  for (int got = 1; got > 0;) {
    const std::size_t size = bytes.size();
    if (size > largest) throw FileError(file, "it holds more than 4 GB, the most that hetscope reads");
    bytes.resize(size + block);
    got = gzread(stream.get(), &bytes[size], block);
    bytes.resize(size + static_cast<std::size_t>(std::max(got, 0)));
    if (stored > 0)
      progress(stage, static_cast<double>(gzoffset(stream.get())) / static_cast<double>(stored));
  }

  int status = Z_OK;
  gzerror(stream.get(), &status);
  if (status == Z_ERRNO) throw FileError(file, describe_errno(errno));
  if (status == Z_BUF_ERROR) throw FileError(file, "the gzip data is cut short");
  if (status != Z_OK) throw FileError(file, "the gzip data is damaged");
  return bytes;
}

}  // namespace hetscope
