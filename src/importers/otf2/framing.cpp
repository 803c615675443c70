#include "importers/otf2/framing.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>

namespace hetscope::otf2 {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// A chunk begins with a mark, the byte order, and the numbers of its first and last event. A record is a
// type, a length and that many bytes.
constexpr std::size_t header_size = 18;
constexpr char chunk_mark = 3;
constexpr char little_endian = 0x42;
constexpr char big_endian = 0x23;
constexpr std::uint8_t end_of_chunk = 0;
constexpr std::uint8_t end_of_file = 2;
constexpr std::uint8_t timestamp = 5;
constexpr std::uint8_t attribute_list = 6;
constexpr std::uint8_t first_long_event = 31;
/// As a length: one of 8 bytes follows. In a short event: its one number is undefined.
constexpr std::uint8_t escape = 0xFF;

std::uint64_t size_of(const fs::path& file) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(file, error);
  return error ? 0 : size;
}

std::string read(const fs::path& file, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  std::ifstream stream{file, std::ios::binary};
  stream.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(static_cast<std::size_t>(stream.gcount()));
  return bytes;
}

std::uint64_t number_at(std::string_view chunk, std::size_t at, std::size_t size = 8) {
  std::string bytes{chunk.substr(at, size)};
  if (chunk[1] == little_endian) std::ranges::reverse(bytes);
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

/// May be more than the chunk has left.
std::uint64_t record_size(std::string_view chunk, std::size_t at) {
  const auto type = static_cast<std::uint8_t>(chunk[at]);
  if (type == timestamp) return 9;
  if (at + 1 == chunk.size()) return 2;
  const auto length = static_cast<std::uint8_t>(chunk[at + 1]);
  if (length != escape) return 2U + length;
  if (type != attribute_list && type < first_long_event) return 2;
  return 10 + std::min<std::uint64_t>(number_at(chunk, at + 2), chunk.size());
}

}  // namespace

bool is_anchor(const fs::path& file) {
  return size_of(file) > 0 && read(file, 2, 5) == "OTF2\0"sv;
}

bool claims_too_many_properties(const fs::path& anchor) {
  // Their number follows the fields of fixed size and three texts: machine, creator and description.
  constexpr std::size_t first_text = 46;
  const std::string bytes = read(anchor, 0, size_of(anchor));
  std::size_t at = first_text;
  for (int text = 0; text < 3 && at < bytes.size(); ++text)
    at = std::min(bytes.find('\0', at), bytes.size()) + 1;
  return at < bytes.size() && number_at(bytes, at, 4) > bytes.size();
}

bool is_part(const fs::path& file) {
  if (file.extension() != ".def" && file.extension() != ".evt") return false;
  const std::string start = size_of(file) < header_size ? "" : read(file, 0, 2);
  return start == std::string{chunk_mark, little_endian} || start == std::string{chunk_mark, big_endian};
}

bool has_end_mark(const fs::path& file) {
  const std::uint64_t size = size_of(file);
  return size > header_size && read(file, size - 2, 2) == "\2\1";
}

std::optional<std::uint64_t> events_before_cut(const fs::path& file, std::uint64_t chunk_size) {
  const std::uint64_t size = size_of(file);
  if (size < header_size || chunk_size == 0) return 0;
  const std::uint64_t offset = (size - header_size) / chunk_size * chunk_size;
  const std::string chunk = read(file, offset, std::min(size - offset, chunk_size));
  if (chunk.size() < header_size) return 0;

  std::uint64_t events = number_at(chunk, 2) - 1;
  for (std::size_t at = header_size; at < chunk.size();) {
    const auto type = static_cast<std::uint8_t>(chunk[at]);
    if (type == end_of_file) return std::nullopt;
    at += record_size(chunk, at);
    if (type == end_of_chunk || at > chunk.size()) break;
    if (type > attribute_list) ++events;
  }
  return std::min(events, size);
}

}  // namespace hetscope::otf2
