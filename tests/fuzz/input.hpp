#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace hetscope {

/// A folder is its files one after the other, each after a line "@@file NAME".
inline std::filesystem::path write_input(std::string_view bytes, const std::filesystem::path& place) {
  constexpr std::string_view mark = "@@file ";
  if (!bytes.starts_with(mark)) {
    std::ofstream{place} << bytes;
    return place;
  }
  std::filesystem::create_directory(place);
  while (!bytes.empty()) {
    std::string_view file = bytes.substr(0, bytes.find(mark, 1));
    bytes.remove_prefix(file.size());
    const std::size_t line = std::min(file.find('\n'), file.size());
    const std::string_view name = file.substr(mark.size(), line - mark.size());
    if (name.starts_with('/') || name.find("..") != std::string_view::npos) continue;
    file.remove_prefix(std::min(line + 1, file.size()));
    std::error_code ignored;
    std::filesystem::create_directories((place / name).parent_path(), ignored);
    std::ofstream{place / name} << file;
  }
  return place;
}

}  // namespace hetscope
