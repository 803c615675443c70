#include "importers/files/json_fields.hpp"

#include <simdjson.h>

#include <cmath>

namespace hetscope {

struct JsonFields::Parsed {
  simdjson::dom::parser parser;
  simdjson::simdjson_result<simdjson::dom::element> root;
};

JsonFields::JsonFields() : parsed_(std::make_unique<Parsed>()) {}
JsonFields::~JsonFields() = default;

bool JsonFields::parse(std::string_view json) {
  if (json.empty()) json = "{}";
  parsed_->root = parsed_->parser.parse(json.data(), json.size());
  if (parsed_->root.error() == simdjson::MEMALLOC) throw std::bad_alloc{};
  return parsed_->root.error() == simdjson::SUCCESS;
}

std::string_view JsonFields::text(std::string_view name) const {
  std::string_view value;
  return parsed_->root.at_pointer(name).get(value) == simdjson::SUCCESS ? value : std::string_view{};
}

std::int64_t JsonFields::operator[](std::string_view name) const {
  const auto field = parsed_->root.at_pointer(name);
  if (std::int64_t integer = 0; field.get(integer) == simdjson::SUCCESS) return integer;
  // Past this, a number with a point has lost digits.
  if (double number = 0; field.get(number) == simdjson::SUCCESS && std::abs(number) < 0x1p53)
    return static_cast<std::int64_t>(number);
  return integer_of(text(name));
}

}  // namespace hetscope
