#include "importers/files/json_fields.hpp"

#include <simdjson.h>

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
  return parsed_->root.error() == simdjson::SUCCESS;
}

std::string_view JsonFields::text(std::string_view name) const {
  std::string_view value;
  return parsed_->root.at_pointer(name).get(value) == simdjson::SUCCESS ? value : std::string_view{};
}

std::int64_t JsonFields::operator[](std::string_view name) const {
  std::int64_t value = absent;
  return parsed_->root.at_pointer(name).get(value) == simdjson::SUCCESS ? value : integer_of(text(name));
}

}  // namespace hetscope
