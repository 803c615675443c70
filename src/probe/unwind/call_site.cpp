#include "probe/unwind/call_site.hpp"

#include <dlfcn.h>

#include "probe/unwind/memory.hpp"

namespace hetscope::probe {
namespace {

using Bytes = std::array<std::uint8_t, 7>;

Address relative_to(Address next_instruction) {
  return next_instruction +
         static_cast<Address>(Memory::peek<std::int32_t>(next_instruction - 4).value_or(0));
}

/// Where a PLT entry jumps to; any other address stays.
Address through_plt(Address target) {
  constexpr std::uint32_t endbr64 = 0xFA1E0FF3;
  constexpr std::uint8_t bnd_prefix = 0xF2;
  constexpr std::uint16_t jump_through_slot = 0x25FF;
  Address at = target;
  if (Memory::peek<std::uint32_t>(at) == endbr64) at += 4;
  if (Memory::peek<std::uint8_t>(at) == bnd_prefix) ++at;
  if (Memory::peek<std::uint16_t>(at) != jump_through_slot) return target;
  return Memory::peek<Address>(relative_to(at + 6)).value_or(target);
}

/// Opcode FF with 2 in the middle of its ModRM byte, in any of its lengths.
bool ends_in_indirect_call(const Bytes& bytes) {
  for (std::size_t at = 0; at + 1 < bytes.size(); ++at) {
    const unsigned mode = bytes[at + 1] >> 6U;
    const unsigned base = bytes[at + 1] & 7U;
    if (bytes[at] != 0xFF || (bytes[at + 1] >> 3U & 7U) != 2) continue;
    std::size_t length = mode != 3 && base == 4 ? 3 : 2;
    if (mode == 1) length += 1;
    if (mode == 2 || (mode == 0 && base == 5)) length += 4;
    if (at + length == bytes.size()) return true;
  }
  return false;
}

}  // namespace

Callee callee_before(Address return_address, Address function) {
  constexpr std::uint8_t direct_call = 0xE8;
  dl_find_object object;
  if (_dl_find_object(std::bit_cast<void*>(return_address), &object) != 0) return Callee::none;
  const std::optional<Bytes> bytes = Memory::peek<Bytes>(return_address - sizeof(Bytes));
  if (!bytes) return Callee::none;
  if ((*bytes)[2] == direct_call) {
    return through_plt(relative_to(return_address)) == function ? Callee::this_function
                                                                : Callee::other_function;
  }
  return ends_in_indirect_call(*bytes) ? Callee::unknown : Callee::none;
}

}  // namespace hetscope::probe
