#include "importers/symbols/dwarf_index.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string_view>

#include "base/cpp_names.hpp"

namespace hetscope {
namespace {

/// Deeper than any program nests its scopes or references; it stops a cycle in a damaged file.
constexpr int max_nesting = 256;

std::string_view string_of(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute value;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &value));
  return text != nullptr ? text : "";
}

Dwarf_Word number_of(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, attribute, &value), &number);
  return number;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

/// GCC lists its options there, of which the last -O counts. Other compilers tell only on request.
bool is_unoptimised(Dwarf_Die unit) {
  const std::string_view producer = string_of(unit, DW_AT_producer);
  const std::size_t level = producer.rfind(" -O");
  if (level != std::string_view::npos) return producer.substr(level).starts_with(" -O0");
  return producer.starts_with("GNU") && producer.find(" -g") != std::string_view::npos;
}

/// The entry that stands in the function's own namespace or class.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (int step = 0; step < max_nesting; ++step) {
    Dwarf_Attribute value;
    const bool refers = dwarf_attr(&die, DW_AT_abstract_origin, &value) != nullptr ||
                        dwarf_attr(&die, DW_AT_specification, &value) != nullptr;
    if (Dwarf_Die target; refers && dwarf_formref_die(&value, &target) != nullptr) {
      die = target;
    } else {
      break;
    }
  }
  return die;
}

void set_line(Symbol& symbol, Dwarf_Die unit, const char* file, Dwarf_Word line) {
  if (file == nullptr) return;
  symbol.file = (std::filesystem::path{string_of(unit, DW_AT_comp_dir)} / file).lexically_normal();
  symbol.line = static_cast<std::uint32_t>(line);
}

/// Clang gives line 0 to the code that it writes for a directive, so the last line before stands in.
Dwarf_Line* row_at(Dwarf_Die unit, Dwarf_Addr address) {
  Dwarf_Line* own = dwarf_getsrc_die(&unit, address);
  Dwarf_Line* row = own;
  for (int number = 0;
       dwarf_lineno(row, &number) == 0 && number == 0 && dwarf_lineaddr(row, &address) == 0 && address > 0;)
    row = dwarf_getsrc_die(&unit, address - 1);
  return dwarf_linesrc(row, nullptr, nullptr) == dwarf_linesrc(own, nullptr, nullptr) ? row : own;
}

}  // namespace

DwarfIndex::DwarfIndex(Dwarf* dwarf) {
  Dwarf_CU* unit = nullptr;
  for (Dwarf_Die die; dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    add_ranges(die, units_);
  }
  std::ranges::stable_sort(units_, {}, &Range::begin);
}

std::vector<Symbol> DwarfIndex::lookup(Dwarf_Addr address) {
  const std::optional<Dwarf_Die> found = unit_at(address);
  if (!found) return {};
  Dwarf_Die unit = *found;
  std::vector<Symbol> symbols;
  const auto add = [&](std::string name, Position position) {
    symbols.push_back({.name = std::move(name), .is_unoptimised = is_unoptimised(unit)});
    set_line(symbols.back(), unit, position.file, position.line);
  };
  for (const Dwarf_Die function : functions_at(unit, address))
    add(name_of(function), position_in(unit, calls_of(function), address));
  if (symbols.empty()) add("", position_in(unit, {}, address));
  return symbols;
}

std::vector<LoopLines> DwarfIndex::lines_of(const MachineLoop& loop, Dwarf_Addr address, Dwarf_Addr bias) {
  const std::optional<Dwarf_Die> unit = unit_at(address - bias);
  if (!unit) return {};
  std::vector<LoopLines> all;
  for (const Dwarf_Die function : functions_at(*unit, address - bias)) {
    const Ranges& calls = calls_of(function);
    const char* file = position_in(*unit, calls, address - bias).file;
    const auto [known, is_new] = loop_lines_.try_emplace({&loop, function.addr, file});
    LoopLines& lines = known->second;
    if (is_new) {
      Ranges own;
      add_ranges(function, own);
      std::ranges::sort(own, {}, &Range::begin);
      const auto is_own = [&](Dwarf_Addr at) { return find(own, at - bias) != nullptr; };
      const auto extent = [&](std::span<const Dwarf_Addr> addresses, LoopLines found) {
        for (const Dwarf_Addr at : addresses | std::views::filter(is_own)) {
          const auto [in_file, line] = position_in(*unit, calls, at - bias);
          if (line == 0 || file == nullptr || in_file == nullptr || std::string_view{in_file} != file)
            continue;
          found = {found.first == 0 ? line : std::min(found.first, line), std::max(found.last, line)};
        }
        return found;
      };
      lines = extent(loop.addresses, {});
      // Instructions of earlier lines, such as declarations, stray into a loop; its own branches do not.
      const LoopLines control = extent(loop.entries, extent(loop.exits, {}));
      lines.holds_loop = std::ranges::any_of(loop.exits, is_own) &&
                         2 * std::ranges::count_if(loop.addresses, is_own) > std::ssize(loop.addresses);
      if (lines.holds_loop && control.first != 0) lines.first = control.first;
    }
    all.push_back(lines);
  }
  return all;
}

std::vector<Dwarf_Die> DwarfIndex::functions_at(Dwarf_Die unit, Dwarf_Addr address) {
  std::vector<Dwarf_Die> functions;
  for (const Range* range = find(functions_of(unit), address); range != nullptr;
       range = find(calls_of(range->die), address))
    functions.push_back(range->die);
  return functions;
}

const DwarfIndex::Ranges& DwarfIndex::calls_of(Dwarf_Die function) {
  const auto [entry, is_new] = calls_.try_emplace(function.addr);
  if (!is_new) return entry->second;
  for (std::vector<Dwarf_Die> open = children_of(function); !open.empty();) {
    Dwarf_Die die = open.back();
    open.pop_back();
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
      add_ranges(die, entry->second);
    } else if (dwarf_tag(&die) != DW_TAG_subprogram) {
      std::ranges::copy(children_of(die), std::back_inserter(open));
    }
  }
  std::ranges::stable_sort(entry->second, {}, &Range::begin);
  return entry->second;
}

DwarfIndex::Position DwarfIndex::position_in(Dwarf_Die unit, const Ranges& calls, Dwarf_Addr address) {
  if (const Range* call = find(calls, address)) {
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    return {dwarf_filesrc(files, number_of(call->die, DW_AT_call_file), nullptr, nullptr),
            static_cast<std::uint32_t>(number_of(call->die, DW_AT_call_line))};
  }
  Dwarf_Line* row = row_at(unit, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return {dwarf_linesrc(row, nullptr, nullptr), static_cast<std::uint32_t>(line)};
}

Symbol DwarfIndex::start_of_function_at(Dwarf_Addr address) {
  Symbol start;
  std::optional<Dwarf_Die> unit = unit_at(address);
  if (!unit) return start;
  const Range* range = find(functions_of(*unit), address);
  if (range == nullptr) return start;
  // Of a function with a cold part, the first range holds the entry.
  Dwarf_Die function = range->die;
  Dwarf_Addr base = 0;
  Dwarf_Addr entry = 0;
  Dwarf_Addr end = 0;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_ranges(&function, 0, &base, &entry, &end) <= 0 || dwarf_getsrclines(&*unit, &lines, &count) != 0)
    return start;

  // Later rows of the same address are those of its first statements.
  const auto rows = std::views::iota(std::size_t{0}, count) |
                    std::views::transform([&](std::size_t i) { return dwarf_onesrcline(lines, i); });
  const auto first = std::ranges::partition_point(rows, [&](Dwarf_Line* row) {
    Dwarf_Addr at = 0;
    bool ends_sequence = false;
    dwarf_lineaddr(row, &at);
    dwarf_lineendsequence(row, &ends_sequence);
    return at < entry || (at == entry && ends_sequence);
  });
  if (int number = 0; first != rows.end() && dwarf_lineno(*first, &number) == 0)
    set_line(start, *unit, dwarf_linesrc(*first, nullptr, nullptr), static_cast<Dwarf_Word>(number));
  return start;
}

std::optional<Dwarf_Die> DwarfIndex::unit_at(Dwarf_Addr address) const {
  const Range* range = find(units_, address);
  if (range == nullptr) return std::nullopt;
  // With -gsplit-dwarf, the unit is only a skeleton.
  Dwarf_Die split{};
  dwarf_cu_info(range->die.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  return split.addr != nullptr ? split : range->die;
}

void DwarfIndex::add_ranges(Dwarf_Die die, Ranges& ranges) {
  Dwarf_Addr base = 0;
  Range range{.die = die};
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &range.begin, &range.end)) > 0;) {
    // The linker moves the code that it discards to address zero.
    if (range.begin != 0 && range.begin < range.end) ranges.push_back(range);
  }
}

const DwarfIndex::Range* DwarfIndex::find(const Ranges& ranges, Dwarf_Addr address) {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::begin);
  if (after == ranges.begin() || address >= std::prev(after)->end) return nullptr;
  // Several units claim an inline function of which the linker kept the first copy.
  return &*std::ranges::lower_bound(ranges, std::prev(after)->begin, {}, &Range::begin);
}

const DwarfIndex::Ranges& DwarfIndex::functions_of(Dwarf_Die unit) {
  const auto [entry, is_new] = functions_.try_emplace(unit.addr);
  if (!is_new) return entry->second;
  struct Visit {
    Dwarf_Die die;
    std::optional<Dwarf_Die> scope;
  };
  for (std::vector<Visit> open{{unit}}; !open.empty();) {
    const Visit parent = open.back();
    open.pop_back();
    for (Dwarf_Die child : children_of(parent.die)) {
      switch (dwarf_tag(&child)) {
        case DW_TAG_subprogram: add_ranges(child, entry->second); [[fallthrough]];
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
          if (parent.scope) scopes_.emplace(child.addr, *parent.scope);
          open.push_back({child, child});
          break;
        case DW_TAG_lexical_block: open.push_back({child, parent.scope}); break;
        default: break;
      }
    }
  }
  std::ranges::stable_sort(entry->second, {}, &Range::begin);
  return entry->second;
}

/// GCC gives no mangled name to a function that other units cannot see, so its scopes are collected here.
std::string DwarfIndex::name_of(Dwarf_Die function) {
  std::string name;
  for (int depth = 0; depth < max_nesting; ++depth) {
    std::string_view mangled = string_of(function, DW_AT_linkage_name);
    if (mangled.empty()) mangled = string_of(function, DW_AT_MIPS_linkage_name);
    if (mangled.starts_with("_Z") && dwarf_tag(&function) != DW_TAG_structure_type) {
      return name.empty() ? std::string{mangled}
                          : without_signature(demangle(std::string{mangled})) + "::" + name;
    }
    std::string own{string_of(function, DW_AT_name)};
    // GCC names the body of an OpenMP region after the symbol of its function.
    if (depth == 0 && (own.empty() || own.find("._omp_fn") != std::string::npos)) return own;
    if (own.empty()) own = dwarf_tag(&function) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
    name = name.empty() ? own : own.append("::").append(name);

    Dwarf_Die declaration = declaration_of(function);
    if (Dwarf_Die unit; dwarf_diecu(&declaration, &unit, nullptr, nullptr) != nullptr) functions_of(unit);
    const auto scope = scopes_.find(declaration.addr);
    if (scope == scopes_.end()) break;
    function = scope->second;
  }
  return name;
}

}  // namespace hetscope
