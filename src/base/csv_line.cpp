#include "base/csv_line.hpp"

namespace hetscope {
namespace {

/// rocprofv3 does not double the quotes in a name, so only one before a separator ends a cell.
bool take_quoted(std::string_view& line, char separator, std::string& cell) {
  for (std::size_t at = 1; at < line.size(); ++at) {
    if (line[at] == '"') {
      const std::string_view rest = trimmed(line.substr(at + 1));
      if (rest.empty() || rest.front() == separator) {
        line = rest;
        return true;
      }
      if (line[at + 1] == '"') ++at;
    }
    cell += line[at];
  }
  return false;
}

}  // namespace

std::vector<std::string> split_csv_line(std::string_view line, char separator) {
  std::vector<std::string> cells;
  for (;; line.remove_prefix(1)) {
    line = trimmed(line);
    if (line.starts_with('"')) {
      if (!take_quoted(line, separator, cells.emplace_back())) return {};
    } else {
      const std::size_t end = std::min(line.find(separator), line.size());
      cells.emplace_back(trimmed(line.substr(0, end)));
      line.remove_prefix(end);
    }
    if (line.empty()) return cells;
  }
}

}  // namespace hetscope
