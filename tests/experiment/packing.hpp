#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string>
#include <vector>

namespace hetscope::test {

using Members = std::map<std::string, std::string>;

template <class Number>
std::string bytes_of(const std::vector<Number>& numbers, std::endian order = std::endian::little) {
  std::string all;
  for (const Number number : numbers) {
    auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    if (order != std::endian::native) std::ranges::reverse(bytes);
    all.append(bytes.data(), bytes.size());
  }
  return all;
}

inline std::string deflated(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
           plain.size());
  return packed.substr(0, size);
}

/// `format` is "ustar" or "zip".
inline std::string archive_of(const char* format, const Members& members) {
  std::string bytes(1U << 20U, '\0');
  std::size_t size = 0;
  archive* const writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, content] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, size);
}

}  // namespace hetscope::test
