#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "importers/symbols/control_flow.hpp"

struct Dwfl_Module;

namespace hetscope {

/// Disassembles a binary's functions for their loops, as in Tallent, Mellor-Crummey and Fagan, "Binary
/// Analysis for Measurement and Attribution of Program Performance". It finds none but in x86-64 code.
class MachineCode {
 public:
  explicit MachineCode(Dwfl_Module* module);

  struct Surroundings {
    std::vector<const MachineLoop*> loops;  ///< the outermost first
    StallKind stall = StallKind::other;
    bool is_call = false;
  };
  /// The function that holds the address lies from `begin` to `end`.
  Surroundings around(std::uint64_t address, std::uint64_t begin, std::uint64_t end);

 private:
  /// From the address to the end of its section.
  [[nodiscard]] std::span<const std::uint8_t> bytes_at(std::uint64_t address) const;
  [[nodiscard]] std::vector<Instruction> disassemble(std::uint64_t begin, std::uint64_t end) const;
  [[nodiscard]] bool returns(std::uint64_t callee) const;

  Dwfl_Module* module_;
  bool is_x86_64_ = false;
  std::set<std::uint64_t> dead_ends_;  // the slots of the global offset table for functions like abort
  std::map<std::uint64_t, std::pair<std::vector<Instruction>, std::vector<MachineLoop>>> functions_;
};

}  // namespace hetscope
