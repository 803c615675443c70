#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/id.hpp"

namespace hetscope {

using TextId = Id<struct TextTag>;

/// Stores each distinct string once. Ids depend on the order of arrival, so never sort by them.
class Interner {
 public:
  Interner() = default;
  Interner(Interner&&) noexcept = default;
  Interner& operator=(Interner&&) = default;
  Interner(const Interner&) = delete;
  Interner& operator=(const Interner&) = delete;
  ~Interner() = default;

  TextId intern(std::string_view text) {
    if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
    const TextId id{texts_.size()};
    ids_.emplace(texts_.emplace_back(text), id);
    return id;
  }

  /// "None" reads as the empty string.
  std::string_view operator[](TextId id) const { return id ? texts_[id.index()] : std::string_view{}; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, TextId> ids_;
};

}  // namespace hetscope
