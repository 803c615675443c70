#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "importers/symbols/module.hpp"
#include "trace/call_tree.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace hetscope {

/// A function, and the line in it that an address belongs to. Whatever is unknown is empty.
struct Symbol {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  bool is_unoptimised = false;
  StallKind stall = StallKind::other;
  std::vector<Loop> loops;  ///< the outermost first
};

/// The name of the stubs through which a binary calls other libraries.
inline constexpr const char* linkage_stub = "[PLT]";

class DwarfIndex;
class MachineCode;
struct LoopLines;
struct MachineLoop;

/// An executable or library on this machine's disk, with its separate debug file if one is installed.
class Binary {
 public:
  /// Null if the file is gone, or is no longer the one that ran.
  static std::unique_ptr<Binary> open(const Module& module);
  ~Binary();

  /// The function at the address, then those inlined there; never empty.
  std::vector<Symbol> lookup(std::uint64_t address);

 private:
  struct Function {
    std::uint64_t begin;
    std::uint64_t end;
    const char* name;
  };

  Binary();
  void read_functions(Dwfl_Module* module);
  void add_linkage_tables(Dwfl_Module* module);
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const;
  /// As `lookup`, without the loops.
  std::vector<Symbol> functions_at(std::uint64_t address);
  std::vector<LoopLines> lines_of(const MachineLoop& loop, std::uint64_t address);
  /// Of the `symbols` at the address, the first within the loop that is the program's own.
  std::optional<std::size_t> own_level(const MachineLoop& loop, std::uint64_t address,
                                       std::span<const Symbol> symbols);
  /// An address in the loop that has such a symbol.
  std::optional<std::uint64_t> body_of(const MachineLoop& loop);

  std::filesystem::path path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  std::vector<Function> functions_;  // by begin
  std::unique_ptr<DwarfIndex> dwarf_;
  std::uint64_t dwarf_bias_ = 0;
  std::unique_ptr<MachineCode> code_;
  std::map<const MachineLoop*, std::optional<std::uint64_t>> bodies_;
};

}  // namespace hetscope
