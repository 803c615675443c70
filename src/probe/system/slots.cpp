#include "probe/system/slots.hpp"

#include <span>
#include <utility>

#include "probe/system/system.hpp"

namespace hetscope::probe {

void overwrite_slot(void** slot, void* value, const dl_phdr_info& module) {
  const auto page_size = static_cast<Address>(getpagesize());
  const Address page = std::bit_cast<Address>(slot) / page_size * page_size;
  bool is_writable = false;
  bool is_protected = false;
  for (const Elf64_Phdr& segment : std::span{module.dlpi_phdr, module.dlpi_phnum}) {
    const Address begin = module.dlpi_addr + segment.p_vaddr;
    if (std::bit_cast<Address>(slot) - begin >= segment.p_memsz) continue;
    is_writable |= segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0;
    is_protected |= segment.p_type == PT_GNU_RELRO && page + page_size <= begin + segment.p_memsz;
  }
  if (!is_writable) return;
  if (is_protected && mprotect(std::bit_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(slot, value, __ATOMIC_RELAXED);
  if (is_protected) mprotect(std::bit_cast<void*>(page), page_size, PROT_READ);
}

void overwrite_slot(void** slot, void* value) {
  std::pair change{slot, value};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
        const auto [own_slot, own_value] = *static_cast<decltype(change)*>(data);
        overwrite_slot(own_slot, own_value, *module);
        return 0;
      },
      &change);
}

}  // namespace hetscope::probe
