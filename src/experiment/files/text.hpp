#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace hetscope {

inline constexpr std::string_view blanks = " \t\n\r\v\f";

/// UTF-8 with \n for line ends, from UTF-8, UTF-16 with a byte order mark, or else Windows-1252.
std::string decode_text(std::string bytes, std::vector<std::string>& warnings);

/// No-break spaces become plain ones, unless they may stand between thousands.
std::string with_plain_spaces(std::string text);

void replace_all(std::string& text, std::string_view old, std::string_view replacement);
std::string lower_case(std::string_view text);
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators = blanks);
std::string single_spaced(std::string_view text);
/// In quotes, and short enough for a message.
std::string excerpt(std::string_view text);

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Blank, a comment, or the fence of a code block that was copied along.
bool is_remark(std::string_view line);

class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  bool advance() {
    if (rest_.empty()) return false;
    line_ = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
    ++number_;
    return true;
  }

  bool advance_past_remarks() {
    while (advance()) {
      if (!is_remark(line_)) return true;
    }
    return false;
  }

  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::size_t number_ = 0;
};

}  // namespace hetscope
