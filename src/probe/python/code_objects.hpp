#pragma once

#include "probe/log/catalogue.hpp"
#include "probe/python/layout.hpp"
#include "probe/unwind/memory.hpp"

namespace hetscope::probe::python {

/// A line of a function.
struct Place {
  EntryId name;  ///< a text; none if the frame is no function's
  EntryId file;  ///< likewise
  std::uint32_t line;
};

/// Reads code objects at addresses that may be wrong. All zeros is its initial state.
class CodeReader {
 public:
  /// `instruction` has the lower half of the frame's field.
  Place place_of(Address code, std::uint32_t instruction, const Layout& layout);

 private:
  EntryId intern_string(Address string, const Layout& layout);
  std::uint32_t line_of(Address code, std::int32_t unit, const Layout& layout);

  Memory memory_;
  std::array<char, 1024> text_;
};

}  // namespace hetscope::probe::python
