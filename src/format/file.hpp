#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "format/encoder.hpp"

namespace hetscope::format {

/// What reading a file found wrong with it.
struct Damage {
  std::uint64_t bad_chunks = 0;
  std::uint64_t unknown_records = 0;
  bool is_cut = false;
  int write_error = 0;  ///< errno
};

using RecordVisitor = std::function<void(const Record& record, std::string_view bytes)>;

/// Whether the file begins as ours do.
bool has_magic(const std::filesystem::path& file);

/// Visits every record of a known kind in every intact chunk. Throws FileError if the file cannot be read,
/// is not ours, or is of a newer format.
Damage read_records(const std::filesystem::path& file, const RecordVisitor& visit);

/// Writes the file whole or not at all. Throws FileError.
void write_whole(const std::filesystem::path& file, std::string_view content);

/// Collects records, to be saved in one go.
class FileBuilder {
 public:
  template <class Typed>
  void add(const Typed& record, std::string_view bytes = {}) {
    add(Record::of(record), bytes);
  }
  void add(const Record& record, std::string_view bytes = {});

  /// Writes the file whole or not at all. Throws FileError.
  void save(const std::filesystem::path& file);

 private:
  std::unique_ptr<ChunkEncoder> encoder_ = std::make_unique<ChunkEncoder>();
  std::string content_{bytes_of(FileHeader{})};
};

}  // namespace hetscope::format
