#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "experiment/runs.hpp"

namespace hetscope {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_letter(char c) {
  return std::isalpha(static_cast<unsigned char>(c)) != 0 || static_cast<unsigned char>(c) >= 0x80;
}

/// Takes names and numbers from the front of a run's name.
class NameScanner {
 public:
  explicit NameScanner(std::string_view text) : text_(text) {}

  /// Empty at the end. It holds digits only before an equals sign.
  std::string_view take_word() {
    while (at_ < text_.size() && !is_letter(peek())) ++at_;
    const std::size_t begin = at_;
    while (is_letter(peek()) || peek() == '_') ++at_;
    if (const std::size_t end = text_.find_first_not_of(digits, at_); end < text_.size() && text_[end] == '=')
      at_ = end;
    const std::string_view word = text_.substr(begin, at_ - begin);
    return word.substr(0, word.find_last_not_of('_') + 1);
  }

  std::optional<double> take_value() {
    const bool is_negative = take('=') && take('-');
    if (!is_negative) take('-');
    if (!has_digit(0)) return {};
    std::string number;
    take_digits(number, 0);
    if ((peek() == '.' || peek() == ',') && has_digit(1)) take_digits(number, 1);
    if (peek() == 'e' || peek() == 'E') {
      const std::size_t mark = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
      if (has_digit(mark)) take_digits(number, mark);
    }
    std::ranges::replace(number, ',', '.');
    double value = 0;
    if (std::from_chars(number.data(), number.data() + number.size(), value).ec != std::errc{}) return {};
    if (take_suffix("dD")) return {};  // as in "heat3d"
    value *= take_multiplier();
    if (!std::isfinite(value)) return {};
    return is_negative ? -value : value;
  }

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

 private:
  [[nodiscard]] bool has_digit(std::size_t ahead) const { return peek(ahead) >= '0' && peek(ahead) <= '9'; }

  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void take_digits(std::string& number, std::size_t mark) {
    const std::size_t end = std::min(text_.find_first_not_of(digits, at_ + mark), text_.size());
    number += text_.substr(at_, end - at_);
    at_ = end;
  }

  /// A letter that begins no further name.
  bool take_suffix(std::string_view letters) {
    const bool begins_name =
        is_letter(peek(1)) || has_digit(1) || peek(1) == '=' || (peek(1) == '_' && has_digit(2));
    return letters.find(peek()) != std::string_view::npos && !begins_name && take(peek());
  }

  double take_multiplier() {
    if (take_suffix("kK")) return 1e3;
    if (take_suffix("M")) return 1e6;
    return take_suffix("G") ? 1e9 : 1;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

bool counts_repetitions(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"rep", "repeat", "repetition", "run", "trial", "job"});
  const auto lower = [](unsigned char c) { return static_cast<char>(std::tolower(c)); };
  return std::ranges::any_of(
      names, [&](std::string_view known) { return std::ranges::equal(name, known, {}, lower); });
}

NamedValues parameters_in_name(std::string_view name) {
  NamedValues found;
  std::optional<std::size_t> repetition;  // the last "r" that stands apart; any other is a parameter
  NameScanner scanner{name};
  for (std::string_view word; !(word = scanner.take_word()).empty();) {
    const auto begin = static_cast<std::size_t>(word.data() - name.data());
    const bool is_apart =
        scanner.peek() != '=' && (begin == 0 || digits.find(name[begin - 1]) == std::string_view::npos);
    const std::optional<double> value = scanner.take_value();
    if (!value || counts_repetitions(word)) continue;
    if (word == "r" && is_apart) repetition = found.size();
    found.emplace_back(word, *value);
  }
  if (repetition) found.erase(found.begin() + static_cast<std::ptrdiff_t>(*repetition));

  NamedValues parameters;  // of two with one name, the first is part of a prefix
  for (const auto& parameter : found) {
    std::erase_if(parameters, [&](const auto& earlier) { return earlier.first == parameter.first; });
    parameters.push_back(parameter);
  }
  return parameters;
}

}  // namespace hetscope
