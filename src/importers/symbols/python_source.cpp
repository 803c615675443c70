#include "importers/symbols/python_source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/system/input.hpp"

namespace hetscope {
namespace {

constexpr std::string_view blanks = " \t\f\r";

/// The length of the string literal with which `text` begins.
std::size_t length_of_string(std::string_view text) {
  const bool is_triple = text.starts_with(std::string(3, text.front()));
  const std::string_view quote = text.substr(0, is_triple ? 3 : 1);
  for (std::size_t at = quote.size(); at < text.size(); ++at) {
    if (text.substr(at).starts_with(quote)) return at + quote.size();
    if (text[at] == '\n' && !is_triple) return at;
    if (text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
  }
  return text.size();
}

/// The length of the logical line with which `text` begins. It goes on within brackets and strings, and after
/// a backslash.
std::size_t length_of_statement(std::string_view text) {
  std::size_t at = 0;
  for (int depth = 0; at < text.size() && (text[at] != '\n' || depth > 0);) {
    const char letter = text[at];
    if (letter == '#') {
      at = text.find('\n', at);
    } else if (letter == '\\') {
      at += text.substr(at + 1).starts_with("\r\n") ? 3 : 2;
    } else {
      at += letter == '"' || letter == '\'' ? length_of_string(text.substr(at)) : 1;
      depth += int{letter == '(' || letter == '[' || letter == '{'} -
               int{letter == ')' || letter == ']' || letter == '}'};
    }
  }
  return std::min(at, text.size());
}

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(" \t\f\r\n([:"));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

PythonSource::PythonSource(std::string_view text) {
  std::vector<std::size_t> open;
  for (std::uint32_t first_line = 1, last_line = 0; !text.empty(); first_line = last_line + 1) {
    std::string_view statement = text.substr(0, length_of_statement(text));
    text.remove_prefix(std::min(statement.size() + 1, text.size()));
    last_line = first_line + static_cast<std::uint32_t>(std::ranges::count(statement, '\n'));
    // Python refuses a file whose meaning depends on the width of a tab.
    const std::size_t indent = statement.find_first_not_of(blanks);
    if (indent == std::string_view::npos || statement[indent] == '#') continue;
    while (!open.empty() && blocks_[open.back()].indent >= indent) open.pop_back();
    for (const std::size_t block : open) blocks_[block].last_line = last_line;

    std::string_view word = take_word(statement);
    if (word == "async") word = take_word(statement);
    if (word != "for" && word != "while" && word != "def" && word != "class") continue;
    open.push_back(blocks_.size());
    Block& block = blocks_.emplace_back(Block{Block::Kind::loop, "", indent, first_line, last_line});
    if (word == "for" || word == "while") continue;
    block.kind = word == "def" ? Block::Kind::function : Block::Kind::type;
    block.name = take_word(statement);
  }
}

PythonSource PythonSource::open(const std::string& file) {
  constexpr std::uint64_t largest_source = 16 << 20;
  if (std::error_code is_gone; !std::filesystem::is_regular_file(file, is_gone)) return {};
  try {
    return PythonSource{Input{file}.read_all(largest_source)};
  } catch (const FileError&) {
    return {};  // the frames have their lines without it
  }
}

Symbol PythonSource::lookup(std::uint32_t line) const {
  Symbol symbol{.name = "<module>", .line = line};
  std::string scope;
  for (const Block& block : blocks_) {
    if (block.first_line > line) break;
    if (block.last_line < line) continue;
    if (block.kind == Block::Kind::loop) {
      symbol.loops.push_back({block.first_line, block.last_line});
      continue;
    }
    symbol.name = scope + block.name;
    symbol.loops.clear();
    scope = symbol.name + (block.kind == Block::Kind::function ? ".<locals>." : ".");
  }
  return symbol;
}

}  // namespace hetscope
