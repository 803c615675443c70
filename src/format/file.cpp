#include "format/file.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <limits>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/system/packing.hpp"

namespace hetscope::format {
namespace {

constexpr Kind last_known_kind = Kind::hip_clock;

std::optional<Field> take_number(std::string_view& bytes) {
  Field value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= Field{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

/// False if the chunk is malformed.
bool decode_chunk(std::string_view chunk, const RecordVisitor& visit, Damage& damage) {
  std::array<Record, static_cast<std::size_t>(last_known_kind) + 1> previous{};
  while (!chunk.empty()) {
    const std::optional<Field> tag = take_number(chunk);
    const std::optional<Field> mask = take_number(chunk);
    if (!tag || !mask) return false;
    const Field kind = *tag >> 1U < previous.size() ? *tag >> 1U : 0;
    Record& record = previous.at(kind);
    record.kind = static_cast<Kind>(kind);

    for (Field left = *mask; left != 0; left &= left - 1) {
      const std::optional<Field> zigzag = take_number(chunk);
      if (!zigzag) return false;
      const auto field = static_cast<std::size_t>(std::countr_zero(left));
      if (field < record.fields.size()) record.fields.at(field) += (*zigzag >> 1U) ^ (0 - (*zigzag & 1U));
    }
    const std::optional<Field> size = (*tag & 1U) != 0 ? take_number(chunk) : 0;
    if (!size || *size > chunk.size()) return false;
    if (kind == 0) {
      ++damage.unknown_records;
    } else {
      visit(record, chunk.substr(0, *size));
    }
    chunk.remove_prefix(*size);
  }
  return true;
}

bool decode_packed_chunk(std::string_view packed, const RecordVisitor& visit, Damage& damage) {
  const std::optional<std::string> chunks = unpacked_zstd(packed, largest_chunk);
  if (!chunks) return false;
  ChunkHeader frame;
  for (std::string_view rest = *chunks; !rest.empty(); rest.remove_prefix(sizeof frame + frame.size)) {
    if (rest.copy(reinterpret_cast<char*>(&frame), sizeof frame) < sizeof frame ||
        frame.size > rest.size() - sizeof frame ||
        !decode_chunk(rest.substr(sizeof frame, frame.size), visit, damage))
      return false;
  }
  return true;
}

bool is_possible(const ChunkHeader& frame) {
  return (frame.magic == ChunkHeader{}.magic || frame.magic == packed_magic) && frame.size <= largest_chunk;
}

bool decode(const ChunkHeader& frame, std::string_view chunk, const RecordVisitor& visit, Damage& damage) {
  return (frame.magic == packed_magic ? decode_packed_chunk : decode_chunk)(chunk, visit, damage);
}

template <class Plain>
bool read_plain(std::istream& stream, Plain& value) {
  return static_cast<bool>(stream.read(reinterpret_cast<char*>(&value), sizeof value));
}

}  // namespace

bool has_magic(const std::filesystem::path& file) {
  std::ifstream stream{file, std::ios::binary};
  std::array<char, 8> magic{};
  return read_plain(stream, magic) && magic == FileHeader{}.magic;
}

Damage read_records(const std::filesystem::path& file, const RecordVisitor& visit) {
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw FileError(file, describe_errno(errno));
  FileHeader header;
  if (!read_plain(stream, header)) return {.is_cut = true};
  if (header.magic != FileHeader{}.magic) throw ForeignFile(file, "it is no file of a hetscope recording");
  if (header.format_version > version) {
    throw FileError(file, fmt::format("its format is version {}, and this hetscope reads up to version {}; "
                                      "use a newer hetscope",
                                      header.format_version, version));
  }

  Damage damage{.write_error = static_cast<int>(header.write_error)};
  bool is_lost = false;  // between a fault and the next intact chunk
  std::string chunk;
  while (stream.peek() != std::ifstream::traits_type::eof()) {
    const std::streampos start = stream.tellg();
    ChunkHeader frame;
    const bool is_framed = read_plain(stream, frame) && is_possible(frame);
    chunk.resize(is_framed ? frame.size : 0);
    stream.read(chunk.data(), std::ssize(chunk));
    if (is_framed && stream && checksum(chunk) == frame.checksum) {
      // A chunk that seemed to run past the end had a damaged size.
      if (std::exchange(damage.is_cut, false)) ++damage.bad_chunks;
      if (!decode(frame, chunk, visit, damage)) ++damage.bad_chunks;
      is_lost = false;
      continue;
    }
    if (!std::exchange(is_lost, true)) {
      damage.is_cut = !stream;
      if (stream) ++damage.bad_chunks;
    }
    stream.clear();
    stream.seekg(start + std::streamoff{1});
    const auto first = std::ifstream::traits_type::to_int_type(ChunkHeader{}.magic.front());
    if (!stream.ignore(std::numeric_limits<std::streamsize>::max(), first).eof()) stream.unget();
  }
  if (stream.bad()) throw FileError(file, describe_errno(errno));
  return damage;
}

void FileBuilder::add(const Record& record, std::string_view bytes) {
  if (encoder_->full()) content_ += encoder_->finish();
  encoder_->add(record, bytes);
}

void FileBuilder::save(const std::filesystem::path& file) {
  if (!encoder_->empty()) content_ += encoder_->finish();
  write_whole(file, content_);
}

void write_whole(const std::filesystem::path& file, std::string_view content) {
  const std::filesystem::path draft = file.string() + "." + std::to_string(getpid()) + ".part";
  std::ofstream stream{draft, std::ios::binary};
  stream << content;
  stream.close();
  if (!stream) {
    const int error = errno;
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw FileError(file, describe_errno(error));
  }
  std::filesystem::rename(draft, file);
}

}  // namespace hetscope::format
