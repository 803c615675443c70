#include "importers/recording/details.hpp"

#include <algorithm>

// A record is its kind, a mask of the fields that are not zero, and seven bits of those in each further byte.

namespace hetscope::recording {
namespace {

format::Record take_record(const char*& next) {
  format::Record record{static_cast<format::Kind>(*next++)};
  for (unsigned mask = static_cast<unsigned char>(*next++); mask != 0; mask &= mask - 1) {
    format::Field& field = record.fields[std::countr_zero(mask)];
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      byte = static_cast<unsigned char>(*next++);
      field |= format::Field{byte & 0x7FU} << shift;
    }
  }
  return record;
}

}  // namespace

void Details::pack(const format::Record& record, std::string& bytes) {
  bytes += static_cast<char>(record.kind);
  const std::size_t mask_at = bytes.size();
  bytes += '\0';
  for (std::size_t i = 0; i < record.fields.size(); ++i) {
    if (record.fields[i] != 0) bytes[mask_at] = static_cast<char>(bytes[mask_at] | 1 << i);
    for (format::Field rest = record.fields[i]; rest != 0; rest >>= 7U)
      bytes += static_cast<char>(rest < 0x80 ? rest : rest | 0x80U);
  }
}

std::vector<format::Record> Details::all() const {
  std::vector<format::Record> records;
  for (const char* next = bytes_; *next != 0;) records.push_back(take_record(next));
  return records;
}

format::Record Details::last(format::Kind kind) const {
  format::Record found;
  for (const char* next = bytes_; *next != 0;) {
    if (const format::Record record = take_record(next); record.kind == kind) found = record;
  }
  return found;
}

Details DetailStore::add(std::string_view bytes) {
  Details details;
  if (bytes.empty()) return details;
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() <= bytes.size()) {
    const std::size_t usual = std::size_t{4096} << std::min<std::size_t>(blocks_.size(), 14);
    blocks_.emplace_back().reserve(std::max(usual, bytes.size() + 1));
  }
  std::vector<char>& block = blocks_.back();
  details.bytes_ = &*block.insert(block.end(), bytes.begin(), bytes.end());
  block.push_back(0);
  return details;
}

Details DetailStore::with(Details details, const format::Record& record) {
  std::string bytes;
  for (const format::Record& own : details.all()) Details::pack(own, bytes);
  Details::pack(record, bytes);
  return add(bytes);
}

Details DetailStore::without(Details details, format::Kind kind) {
  std::string bytes;
  for (const format::Record& own : details.all()) {
    if (own.kind != kind) Details::pack(own, bytes);
  }
  return add(bytes);
}

}  // namespace hetscope::recording
