#pragma once

#include <memory>

#include "importers/files/fields.hpp"

namespace hetscope {

/// One JSON object at a time. Its fields are named by JSON pointers, such as "/args/pid".
class JsonFields final : public Fields {
 public:
  JsonFields();
  ~JsonFields() override;

  /// Returns false if it is not valid, and then has no fields.
  bool parse(std::string_view json);

  [[nodiscard]] std::string_view text(std::string_view name) const override;
  std::int64_t operator[](std::string_view name) const override;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace hetscope
