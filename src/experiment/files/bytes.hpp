#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "experiment/files/fault.hpp"

namespace hetscope {

/// Takes binary data from the front. Throws Fault at the end.
class Bytes {
 public:
  Bytes(std::string_view data, std::string_view name) : rest_(data), name_(name) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Fault("{} is cut short", name_);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  bool take_mark(std::string_view mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  template <class Number>
  Number take_number() {
    std::array<char, sizeof(Number)> bytes{};
    std::ranges::copy(take(bytes.size()), bytes.begin());
    if (order != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::endian order = std::endian::little;

 private:
  std::string_view rest_;
  std::string_view name_;
};

/// One of the types of number that a file may name.
struct NumberType {
  std::string_view name;
  std::size_t size;
  bool is_unsigned;
  double (*take)(Bytes&);
};

template <class Number>
constexpr NumberType number_type(std::string_view name) {
  return {name, sizeof(Number), std::is_unsigned_v<Number>,
          [](Bytes& bytes) { return static_cast<double>(bytes.take_number<Number>()); }};
}

}  // namespace hetscope
