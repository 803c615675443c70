#include "importers/files/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "importers/files/limits.hpp"

namespace hetscope {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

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

/// Empty if a quote is not closed.
std::vector<std::string> split(std::string_view line, char separator) {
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

class Row final : public Fields {
 public:
  [[nodiscard]] std::string_view text(std::string_view name) const override {
    const auto column = static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
    return column < header.size() ? cells[column] : std::string_view{};
  }
  std::int64_t operator[](std::string_view name) const override { return integer_of(trimmed(text(name))); }

  std::vector<std::string> header;
  std::vector<std::string> cells;
};

std::size_t line_end(std::string_view text, std::size_t from) {
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  return static_cast<std::size_t>(std::ranges::find_if(text.substr(from), is_break) - text.begin());
}

void for_each_line(Input& input, const std::function<void(std::string_view line, bool is_ended)>& visit) {
  std::string text;
  for (std::size_t searched = 0; input.read(text, 1U << 18U); searched = text.size()) {
    std::size_t begin = 0;
    for (std::size_t end = line_end(text, searched); end < text.size(); end = line_end(text, begin = end + 1))
      visit(std::string_view{text}.substr(begin, end - begin), true);
    text.erase(0, begin);
    if (text.size() > limits::record_bytes) {
      throw FileError(input.file(), fmt::format("it has a line of over {} MB, the most that hetscope reads",
                                                limits::record_bytes / 1'000'000));
    }
  }
  visit(text, false);
}

}  // namespace

void read_csv(Input& input, std::string_view column, Health& health,
              const std::function<void(const Fields&)>& visit) {
  Row row;
  char separator = ',';
  bool is_cut = false;
  for_each_line(input, [&](std::string_view line, bool is_ended) {
    if (line.find_first_not_of(",;\t \x1a") == npos) return;
    if (row.header.empty()) {
      const std::size_t first = line.find_first_of(",;\t");
      if (first == npos || line.find(column) == npos) return;
      separator = line[first];
      row.header = split(line, separator);
      for (std::string& name : row.header) name = std::string{trimmed(name)};
      while (!row.header.empty() && row.header.back().empty()) row.header.pop_back();
      return;
    }
    row.cells = split(line, separator);
    while (row.cells.size() > row.header.size() && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.size() == row.header.size() && line.find('\0') == npos) return visit(row);
    is_cut = !is_ended;
    if (is_cut) return;
    health.count(Anomaly::bad_bytes);
    health.count(Anomaly::bad_record);
  });
  input.count_damage(is_cut, health);
}

}  // namespace hetscope
