#include "importers/files/json_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "importers/files/damage.hpp"
#include "importers/files/json_pieces.hpp"

namespace hetscope {
namespace {

constexpr std::size_t longest_key = 64;

}  // namespace

void JsonScanner::scan_all() {
  JsonPieces pieces{input_};
  for (std::string piece; pieces.next(piece); piece.clear()) scan(piece, pieces.is_at_end());
}

void JsonScanner::scan(std::string_view piece, bool is_last) {
  is_last_ = is_last;
  for (text_ = without_leading_space(piece); !text_.empty(); text_ = without_leading_space(text_)) {
    if (is_lost_) {
      find_place();
    } else if (!step()) {
      lose_place();
    }
  }
  if (is_last) count_damage(input_, next_ != Next::nothing, health_);
}

bool JsonScanner::awaits_record() const {
  return !is_lost_ && next_ == Next::value && !place_.levels.empty() && place_.levels.back().is_list;
}

bool JsonScanner::is_in(char closer) const {
  return !place_.levels.empty() && place_.levels.back().closer == closer;
}

bool JsonScanner::step() {
  const char c = text_.front();
  if (is_in(c) && (next_ == Next::separator || next_ == (c == '}' ? Next::key : Next::value))) {
    close();
    return true;
  }
  switch (next_) {
    case Next::value: return take_value();
    case Next::key: return c == '"' && take_string(JsonPlace::key);
    case Next::colon:
      if (c == ':') take(Next::value);
      return c == ':';
    case Next::separator:
      if (c == ',') take(is_in('}') ? Next::key : Next::value);
      return c == ',';
    case Next::nothing:
      if (c != '{' && c != '[') break;
      if (!saw_record_)
        throw ForeignFile(input_.file(), "it holds several JSON texts, and the first is no trace");
      throw FileError(input_.file(), "more JSON follows the first; give each trace as a file of its own");
  }
  return false;
}

bool JsonScanner::take_value() {
  const char c = text_.front();
  if (c == '"') return take_string(is_in('}') ? JsonPlace::member : JsonPlace::element);
  if (c == '{' || c == '[') {
    open(c == '{' ? '}' : ']');
    return true;
  }
  if (!is_in('}') || (c != ',' && c != '}')) return take_word();
  health_.count(Anomaly::bad_bytes);
  if (is_in_record()) record_ += "null";
  next_ = Next::separator;
  return true;
}

bool JsonScanner::take_string(JsonPlace place) {
  const std::size_t length = json_string_length(text_.substr(1), place);
  if (length == std::string_view::npos) return false;
  if (length + 1 == text_.size()) {
    if (is_last_) text_ = {};
    return is_last_;
  }
  const std::string_view content = text_.substr(1, length);
  // Zeros stand for a lost block of the file, so the rest is another record's.
  if (content.find('\0') != std::string_view::npos) return false;
  text_.remove_prefix(length + 2);
  if (!is_in_record()) record_.clear();
  if (!append_json_string(content, record_)) health_.count(Anomaly::bad_bytes);
  if (place != JsonPlace::key) {
    end_value(content);
    return true;
  }
  next_ = Next::colon;
  if (is_in_record()) return true;
  place_.path.resize(place_.levels.back().path_size);
  place_.path.append("/").append(content.substr(0, longest_key));
  return true;
}

bool JsonScanner::take_word() {
  const std::string_view word{text_.begin(), std::ranges::find_if_not(text_, is_in_json_word)};
  text_.remove_prefix(word.size());
  if (is_in_record()) record_ += word;
  // At the end of a cut file, it may lack digits.
  if (!word.empty() && !text_.empty()) end_value(word);
  return !word.empty();
}

void JsonScanner::take(Next next) {
  if (is_in_record()) record_ += text_.front();
  text_.remove_prefix(1);
  next_ = next;
}

void JsonScanner::open(char closer) {
  if (place_.levels.size() == limits::nesting) {
    throw FileError(input_.file(), fmt::format("its JSON nests over {} deep, the most that hetscope reads",
                                               limits::nesting));
  }
  if (closer == '}' && awaits_record()) {
    record_depth_ = place_.levels.size() + 1;
    record_.clear();
  }
  const bool is_list = closer == ']' && !is_in_record() && visitor_.is_list(place_.path);
  place_.levels.push_back({closer, place_.path.size(), is_list});
  if (is_list) last_list_ = place_;
  take(closer == '}' ? Next::key : Next::value);
}

void JsonScanner::close() {
  const Level level = place_.levels.back();
  if (record_.ends_with(',')) record_.pop_back();
  take(place_.levels.size() == 1 ? Next::nothing : Next::separator);
  place_.path.resize(level.path_size);
  if (place_.levels.size() == record_depth_) {
    record_depth_ = 0;
    saw_record_ = true;
    if (!visitor_.record(place_.path, record_)) health_.count(Anomaly::bad_record);
  } else if (!is_in_record() && level.closer == '}') {
    visitor_.object_ends(place_.path);
  }
  place_.levels.pop_back();
}

void JsonScanner::end_value(std::string_view text) {
  if (!is_in_record()) visitor_.scalar(place_.path, text);
  next_ = place_.levels.empty() ? Next::nothing : Next::separator;
}

void JsonScanner::lose_place() {
  health_.count(Anomaly::bad_bytes);
  if (is_in_record()) health_.count(Anomaly::bad_record);
  was_lost_ = true;
  record_depth_ = 0;
  is_lost_ = true;
}

/// Skips to the next record or to the end of the list. If that guess is wrong, it is soon lost again.
void JsonScanner::find_place() {
  for (char before = ' '; !text_.empty(); text_ = without_leading_space(text_.substr(1))) {
    if ((before != ':' && begins_record(text_)) || (before == '}' && text_.front() == ']')) {
      place_ = last_list_;
      next_ = Next::value;
      is_lost_ = false;
      return;
    }
    before = text_.front();
  }
}

}  // namespace hetscope
