#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// JSON strings as profilers really write them: with bare quotes, backslashes, line breaks and bytes.

namespace hetscope {

/// What a string is, which tells what may follow it.
enum class JsonPlace : std::uint8_t { key, member, element };

inline bool is_json_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/// Of numbers and literals, and of the inf and NaN that profilers write too.
inline bool is_in_json_word(char c) {
  return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

std::string_view without_leading_space(std::string_view text);

/// The length of the content of the string that `text` begins with, after its opening quote. It is
/// `text.size()` if the text ends first, and npos if the string's end is destroyed.
std::size_t json_string_length(std::string_view text, JsonPlace place);

/// Appends the content as a valid string, with its quotes. Returns false if that took repairs.
bool append_json_string(std::string_view content, std::string& json);

}  // namespace hetscope
