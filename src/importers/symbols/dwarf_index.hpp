#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "importers/symbols/binary.hpp"
#include "importers/symbols/control_flow.hpp"

namespace hetscope {

/// A loop, as it appears in one function.
struct LoopLines {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  bool holds_loop = false;  ///< and is not only inlined in its body
};

/// Finds functions and source lines in debug information. libdw's own search needs a table that Clang does
/// not write, and walks a whole compilation unit for each address.
class DwarfIndex {
 public:
  explicit DwarfIndex(Dwarf* dwarf);

  /// The function at the address, then those inlined there. C++ names are mangled where the compiler gave
  /// that.
  std::vector<Symbol> lookup(Dwarf_Addr address);
  /// Only its file and line, which GCC declares for none of the functions that it makes up.
  Symbol start_of_function_at(Dwarf_Addr address);

  /// For each function that `lookup` names. Addresses here are the debug information's plus `bias`.
  std::vector<LoopLines> lines_of(const MachineLoop& loop, Dwarf_Addr address, Dwarf_Addr bias);

 private:
  struct Position {
    const char* file = nullptr;
    std::uint32_t line = 0;
  };
  struct Range {
    Dwarf_Addr begin;
    Dwarf_Addr end;
    Dwarf_Die die;
  };
  /// Sorted by begin.
  using Ranges = std::vector<Range>;

  static void add_ranges(Dwarf_Die die, Ranges& ranges);
  static const Range* find(const Ranges& ranges, Dwarf_Addr address);
  [[nodiscard]] std::optional<Dwarf_Die> unit_at(Dwarf_Addr address) const;
  const Ranges& functions_of(Dwarf_Die unit);
  /// The outermost first.
  std::vector<Dwarf_Die> functions_at(Dwarf_Die unit, Dwarf_Addr address);
  /// The functions that are inlined directly in it.
  const Ranges& calls_of(Dwarf_Die function);
  /// In the function that makes these calls.
  static Position position_in(Dwarf_Die unit, const Ranges& calls, Dwarf_Addr address);
  std::string name_of(Dwarf_Die function);

  Ranges units_;
  std::unordered_map<const void*, Ranges> functions_;  // by unit
  std::unordered_map<const void*, Dwarf_Die> scopes_;  // the namespace, class or function around an entry
  std::unordered_map<const void*, Ranges> calls_;
  std::map<std::tuple<const MachineLoop*, const void*, const char*>, LoopLines> loop_lines_;
};

}  // namespace hetscope
