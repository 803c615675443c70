#include "experiment/files/archives.hpp"

#define ZLIB_CONST
#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <array>
#include <charconv>
#include <memory>

#include "base/csv_line.hpp"
#include "base/limits.hpp"
#include "experiment/files/bytes.hpp"

namespace hetscope {
namespace {

using Block = std::array<char, 1U << 16U>;

std::size_t member_size(std::string_view header) {
  const std::string_view octal = trimmed(header.substr(124, 12), {" \0", 2});
  std::size_t size = 0;
  const auto [end, error] = std::from_chars(octal.begin(), octal.end(), size, 8);
  if (error != std::errc{} || end != octal.end()) throw Fault("the archive is damaged");
  return size;
}

}  // namespace

// libarchive refuses the wrong checksums that Cube 4.8 writes.
std::map<std::string_view, std::string_view> tar_members(std::string_view tar) {
  constexpr std::size_t unit = 512;
  std::map<std::string_view, std::string_view> members;
  Bytes bytes{tar, "the archive"};
  while (!bytes.rest().empty() && bytes.rest().front() != '\0') {
    const std::string_view header = bytes.take(unit);
    const std::string_view name = header.substr(0, std::min<std::size_t>(header.find('\0'), 100));
    const std::size_t size = member_size(header);
    members[name.substr(name.rfind('/') + 1)] = bytes.take(size);
    bytes.take(std::min((unit - size % unit) % unit, bytes.rest().size()));
  }
  return members;
}

std::map<std::string, std::string> zip_members(std::string_view zip) {
  const std::unique_ptr<archive, int (*)(archive*)> reader{archive_read_new(), archive_read_free};
  const auto checked = [&](la_ssize_t status) {
    if (status >= ARCHIVE_OK) return status;
    const char* const cause = archive_error_string(reader.get());
    throw Fault("the ZIP archive is damaged: {}", cause != nullptr ? cause : "it is cut short");
  };
  archive_read_support_format_zip(reader.get());
  checked(archive_read_open_memory(reader.get(), zip.data(), zip.size()));

  std::map<std::string, std::string> members;
  std::size_t room = std::max(limits::bytes_at_any_ratio, limits::compression_ratio * zip.size());
  Block block;
  for (archive_entry* entry = nullptr;
       checked(archive_read_next_header(reader.get(), &entry)) == ARCHIVE_OK;) {
    const char* const name = archive_entry_pathname(entry);
    std::string& content = members[name != nullptr ? name : ""];
    while (const auto count = static_cast<std::size_t>(
               checked(archive_read_data(reader.get(), block.data(), block.size())))) {
      if (count > room) throw Fault("it unpacks to over {} times its size", limits::compression_ratio);
      room -= count;
      content.append(block.data(), count);
    }
  }
  return members;
}

std::string inflated(std::string_view packed) {
  constexpr int either_header = 32;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender{&stream, inflateEnd};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string plain;
  Block block;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Fault("its packed data is damaged");
    plain.append(block.data(), block.size() - stream.avail_out);
  }
  return plain;
}

}  // namespace hetscope
