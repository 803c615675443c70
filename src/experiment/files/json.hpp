#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>
#include <vector>

// Each function throws Fault where the JSON is not as expected.

namespace hetscope::json {

using Element = simdjson::dom::element;

/// Also takes what strict JSON forbids: Python's NaN and Infinity, numbers of any size, TaLPas's semicolons.
class Parser {
 public:
  /// The result lasts until the next call.
  Element parse(std::string_view text);

 private:
  simdjson::dom::parser parser_;
};

inline bool has(Element object, std::string_view key) {
  return object[key].error() == simdjson::SUCCESS;
}

Element member(Element object, std::string_view key);
simdjson::dom::array array_of(Element element);
simdjson::dom::object object_of(Element element);
std::string_view text_of(Element element);
std::vector<std::string> texts_of(Element array);
/// It may be a string, and then a fraction too. Null is NaN.
double number_of(Element element);
/// Of an array or of a single number.
void read_numbers(Element element, std::vector<double>& numbers);

}  // namespace hetscope::json
