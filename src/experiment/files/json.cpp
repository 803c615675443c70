#include "experiment/files/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>

#include "experiment/files/fault.hpp"
#include "experiment/files/numbers.hpp"
#include "experiment/files/text.hpp"

namespace hetscope::json {
namespace {

std::size_t string_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

/// Numbers become strings, so that `number_of` gets to judge them, and semicolons commas.
std::string made_strict(std::string_view text) {
  std::string strict;
  while (!text.empty()) {
    const std::size_t length =
        text.front() == '"' ? string_length(text) : text.find_first_of("\"{}[]:,; \t\r\n");
    const std::string_view token = text.substr(0, std::max<std::size_t>(length, 1));
    text.remove_prefix(token.size());
    if (plain_number(token))
      strict.append(1, '"').append(token).append(1, '"');
    else
      strict += token == ";" ? "," : token;
  }
  return strict;
}

[[noreturn]] void refuse_depth() {
  throw Fault("its JSON nests over {} levels deep", simdjson::DEFAULT_MAX_DEPTH);
}

/// simdjson does not tell where.
[[noreturn]] void locate_fault(std::string_view text, simdjson::error_code error) {
  try {
    using nlohmann::json;
    std::ignore = json::parse(text, [](int depth, json::parse_event_t /*event*/, const json& /*value*/) {
      if (std::cmp_greater(depth, simdjson::DEFAULT_MAX_DEPTH)) refuse_depth();
      return false;
    });
  } catch (const nlohmann::json::parse_error& fault) {
    const std::string_view before = text.substr(0, fault.byte - 1);
    const std::string_view rest = text.substr(before.size());
    const std::string place = text.find('\n') == std::string_view::npos
                                  ? ""
                                  : fmt::format("line {}: ", std::ranges::count(before, '\n') + 1);
    if (rest.empty()) throw Fault("{}the JSON ends too early", place);
    throw Fault("{}the JSON is not valid at {}", place, excerpt(rest.substr(0, rest.find('\n', 1))));
  }
  throw Fault("the JSON is not valid: {}", simdjson::error_message(error));
}

[[noreturn]] void refuse(Element element, std::string_view expected) {
  throw Fault("{} is no {}", excerpt(element.is_string() ? text_of(element) : simdjson::minify(element)),
              expected);
}

template <class Value>
Value as(Element element, std::string_view kind) {
  Value value;
  if (element.get(value) != simdjson::SUCCESS) refuse(element, kind);
  return value;
}

}  // namespace

Element Parser::parse(std::string_view text) {
  Element root;
  if (parser_.parse(text.data(), text.size()).get(root) == simdjson::SUCCESS) return root;
  const std::string strict = made_strict(text);
  const simdjson::error_code error = parser_.parse(strict.data(), strict.size()).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc{};
  if (error == simdjson::DEPTH_ERROR) refuse_depth();
  if (error != simdjson::SUCCESS) locate_fault(strict, error);
  return root;
}

Element member(Element object, std::string_view key) {
  Element value;
  if (object_of(object)[key].get(value) != simdjson::SUCCESS) throw Fault("the key \"{}\" is missing", key);
  return value;
}

simdjson::dom::array array_of(Element element) {
  return as<simdjson::dom::array>(element, "list");
}

simdjson::dom::object object_of(Element element) {
  return as<simdjson::dom::object>(element, "object");
}

std::string_view text_of(Element element) {
  return as<std::string_view>(element, "name");
}

std::vector<std::string> texts_of(Element array) {
  std::vector<std::string> texts;
  for (const Element element : array_of(array)) texts.emplace_back(text_of(element));
  return texts;
}

double number_of(Element element) {
  if (double number = 0; element.get(number) == simdjson::SUCCESS) return number;
  const auto text = element.is_null() ? "" : as<std::string_view>(element, "number");
  if (means_missing(text)) return std::numeric_limits<double>::quiet_NaN();
  const std::size_t bar = text.find('/');
  const std::optional<double> numerator = plain_number(text.substr(0, bar));
  const std::optional<double> denominator =
      bar == std::string_view::npos ? 1 : plain_number(text.substr(bar + 1));
  if (!numerator || !denominator) refuse(element, "number");
  return *numerator / *denominator;
}

void read_numbers(Element element, std::vector<double>& numbers) {
  numbers.clear();
  if (!element.is_array()) return numbers.push_back(number_of(element));
  for (const Element number : array_of(element)) numbers.push_back(number_of(number));
}

void for_each_entry(Element array, std::string_view name, const std::function<void(Element)>& read) {
  for (std::size_t number = 1; const Element entry : array_of(array)) {
    try {
      read(entry);
    } catch (const Fault& fault) {
      throw Fault("entry {} of {}: {}", number, name, fault.what());
    }
    ++number;
  }
}

}  // namespace hetscope::json
