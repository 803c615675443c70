#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/records.hpp"

namespace hetscope::recording {

/// The records that describe one call, packed into a few bytes each. A DetailStore holds those.
class Details {
 public:
  static void pack(const format::Record& record, std::string& bytes);

  [[nodiscard]] std::vector<format::Record> all() const;
  /// The last of that kind, or else all zeros.
  template <class Typed>
  [[nodiscard]] Typed last() const {
    return last(Typed::kind).template as<Typed>();
  }
  [[nodiscard]] bool has(format::Kind kind) const { return last(kind).kind == kind; }

 private:
  friend class DetailStore;

  [[nodiscard]] format::Record last(format::Kind kind) const;

  const char* bytes_ = "";  // a kind of zero ends them
};

class DetailStore {
 public:
  DetailStore() = default;
  DetailStore(DetailStore&&) = default;
  DetailStore& operator=(DetailStore&&) = default;
  ~DetailStore() = default;

  /// Of what Details::pack has written.
  Details add(std::string_view bytes);
  Details with(Details details, const format::Record& record);
  Details without(Details details, format::Kind kind);

 private:
  std::vector<std::vector<char>> blocks_;  // they never grow, so their bytes stay in place
};

}  // namespace hetscope::recording
