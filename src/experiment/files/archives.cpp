#include "experiment/files/archives.hpp"

#define ZLIB_CONST
#include <zip.h>
#include <zlib.h>

#include <array>
#include <charconv>
#include <memory>
#include <utility>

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

void take_room(std::size_t& room, std::size_t count) {
  if (count > room)
    throw Fault("it unpacks to over {} times its size, the limit for packed files",
                limits::compression_ratio);
  room -= count;
}

}  // namespace

std::size_t room_to_unpack(std::size_t packed_size) {
  return std::max(limits::bytes_at_any_ratio, limits::compression_ratio * packed_size);
}

// Libraries for tar refuse the wrong checksums that Cube 4.8 writes.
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
  const auto damage = [](const char* cause) { return Fault("the ZIP archive is damaged: {}", cause); };
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> source{
      zip_source_buffer_create(zip.data(), zip.size(), 0, nullptr), zip_source_free};
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive{
      zip_open_from_source(source.get(), ZIP_RDONLY, nullptr), zip_discard};
  if (!archive) throw damage("it is cut short, or its list of members is unreadable");
  zip_source_keep(source.get());  // an open archive frees it too

  std::map<std::string, std::string> members;
  std::size_t room = room_to_unpack(zip.size());
  Block block;
  for (zip_uint64_t index = 0; std::cmp_less(index, zip_get_num_entries(archive.get(), 0)); ++index) {
    const char* const name = zip_get_name(archive.get(), index, ZIP_FL_ENC_RAW);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file{zip_fopen_index(archive.get(), index, 0),
                                                                 zip_fclose};
    if (name == nullptr || !file) throw damage(zip_strerror(archive.get()));
    std::string& content = members[name];
    while (const zip_int64_t result = zip_fread(file.get(), block.data(), block.size())) {
      if (result < 0) throw damage(zip_file_strerror(file.get()));
      const auto count = static_cast<std::size_t>(result);
      take_room(room, count);
      content.append(block.data(), count);
    }
  }
  return members;
}

std::string inflated(std::string_view packed, std::size_t room) {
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
    take_room(room, block.size() - stream.avail_out);
    plain.append(block.data(), block.size() - stream.avail_out);
  }
  return plain;
}

}  // namespace hetscope
