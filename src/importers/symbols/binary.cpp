#include "importers/symbols/binary.hpp"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstdlib>
#include <cstring>
#include <ranges>
#include <tuple>

#include "base/cpp_names.hpp"
#include "base/text.hpp"
#include "importers/symbols/debug_files.hpp"
#include "importers/symbols/dwarf_index.hpp"
#include "importers/symbols/machine_code.hpp"
#include "importers/symbols/openmp_names.hpp"
#include "importers/symbols/origin.hpp"

namespace hetscope {
namespace {

/// Where libdw finds none, it loads a debuginfod client with thirty more libraries. So it is not asked for
/// what has been installed without the debug information.
int find_debuginfo(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* file,
                   const char* link, GElf_Word checksum, char** found) {
  const unsigned char* id = nullptr;
  GElf_Addr id_address = 0;
  const int size = dwfl_module_build_id(module, &id, &id_address);
  if (size > 1 && starts_with_any(name, {"/usr/lib", "/usr/bin/", "/lib"}) &&
      !has_debug_file({id, id + size}, name, link))
    return -1;
  return dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
}

const Dwfl_Callbacks callbacks{.find_debuginfo = find_debuginfo};

std::string without_anonymous_scopes(std::string name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous, at)) != std::string::npos;)
    name.erase(at, anonymous.size());
  return name;
}

/// A symbol as a programmer would write it.
std::string readable(std::string name) {
  // Drops the marks of GCC's clones: f.constprop.0, f.cold, f._omp_fn.1.
  if (name.find("::") == std::string::npos) name.resize(std::min(name.size(), name.find('.', 1)));
  if (name.starts_with("_Z")) name = without_signature(demangle(name));
  constexpr std::string_view fortran_module = "_MOD_";
  if (const std::size_t at = name.find(fortran_module);
      name.starts_with("__") && at != std::string::npos && at > 2) {
    return name.replace(at, fortran_module.size(), "::").substr(2);
  }
  return without_anonymous_scopes(std::move(name));
}

/// Of the functions at an address, the innermost that holds the loop.
std::size_t holder_of(std::span<const LoopLines> lines) {
  std::size_t level = lines.empty() ? 0 : lines.size() - 1;
  while (level > 0 && !lines[level].holds_loop) --level;
  return level;
}

}  // namespace

Binary::Binary() : session_(dwfl_begin(&callbacks), dwfl_end) {}
Binary::~Binary() = default;

std::unique_ptr<Binary> Binary::open(const Module& module) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(module.path, ignored)) return nullptr;
  unsetenv("DEBUGINFOD_URLS");  // or libdw downloads gigabytes, unasked
  std::unique_ptr<Binary> binary{new Binary};
  Dwfl* session = binary->session_.get();
  Dwfl_Module* elf = dwfl_report_elf(session, module.path.c_str(), module.path.c_str(), -1, 0, true);
  if (elf == nullptr || dwfl_report_end(session, nullptr, nullptr) != 0) return nullptr;

  const unsigned char* id = nullptr;
  GElf_Addr id_address = 0;
  const int id_size = std::max(0, dwfl_module_build_id(elf, &id, &id_address));
  if (!module.build_id.empty() && std::string(id, id + id_size) != module.build_id) return nullptr;

  binary->read_functions(elf);
  // Reports fold these libraries' internals, and their debug information and loops would cost more than all
  // else.
  if (is_system(module.path) || is_python_library(module.path)) return binary;
  binary->path_ = module.path;
  binary->code_ = std::make_unique<MachineCode>(elf);
  if (Dwarf* dwarf = dwfl_module_getdwarf(elf, &binary->dwarf_bias_)) {
    binary->dwarf_ = std::make_unique<DwarfIndex>(dwarf);
  }
  return binary;
}

void Binary::read_functions(Dwfl_Module* module) {
  const int count = dwfl_module_getsymtab(module);
  functions_.reserve(static_cast<std::size_t>(std::max(count, 0)));
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && symbol.st_size > 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
      functions_.push_back({address, address + symbol.st_size, name});
    }
  }
  add_linkage_tables(module);
  // PyTorch's library has 440,000.
  boost::sort::pdqsort_branchless(functions_.begin(), functions_.end(),
                                  [](const Function& a, const Function& b) { return a.begin < b.begin; });
}

void Binary::add_linkage_tables(Dwfl_Module* module) {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module, &bias);
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    const char* name =
        gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (name == nullptr || !std::string_view{name}.starts_with(".plt")) continue;
    functions_.push_back({bias + header.sh_addr, bias + header.sh_addr + header.sh_size, linkage_stub});
  }
}

const Binary::Function* Binary::function_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::begin);
  return after == functions_.begin() || address >= std::prev(after)->end ? nullptr : &*std::prev(after);
}

std::string_view Binary::name_at(std::uint64_t address) const {
  const Function* function = function_at(address);
  if (function == nullptr) return {};
  const auto aliases = std::ranges::equal_range(functions_, function->begin, {}, &Function::begin);
  const auto without_version = [](const Function& f) {
    return std::string_view{f.name, std::strcspn(f.name, "@")};
  };
  // The alias that programs call has the fewest underscores: fread, not _IO_fread.
  return std::ranges::min(aliases | std::views::transform(without_version), {}, [](std::string_view name) {
    return std::tuple{name.find_first_not_of('_'), name.size(), name};
  });
}

std::vector<Symbol> Binary::functions_at(std::uint64_t address) {
  std::vector<Symbol> symbols;
  if (dwarf_) symbols = dwarf_->lookup(address - dwarf_bias_);
  if (symbols.empty()) symbols.emplace_back();
  if (symbols.front().name.empty()) symbols.front().name = name_at(address);
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    std::string& name = symbols[i].name;
    if (!is_outlined(name)) {
      name = readable(std::move(name));
      continue;
    }
    Symbol start;
    if (dwarf_) start = i > 0 ? symbols[i - 1] : dwarf_->start_of_function_at(address - dwarf_bias_);
    name = name_of_region(start, name.starts_with('.') ? "" : readable(name));
  }
  return symbols;
}

std::vector<Symbol> Binary::lookup(std::uint64_t address) {
  const Function* function = function_at(address);
  if (!code_ || function == nullptr || function->name == linkage_stub) return functions_at(address);
  const auto [loops, stall, is_call] = code_->around(address, function->begin, function->end);
  std::vector<Symbol> symbols = functions_at(address);
  // A library's loop, such as Kokkos's, only counts and branches for the program's body.
  if (!loops.empty() && !is_call && !own_level(*loops.back(), address, symbols)) {
    address = body_of(*loops.back()).value_or(address);
    symbols = functions_at(address);
  }
  for (const MachineLoop* loop : loops) {
    const std::vector<LoopLines> lines = lines_of(*loop, address);
    const std::size_t level = own_level(*loop, address, symbols).value_or(holder_of(lines));
    const LoopLines own = lines.empty() ? LoopLines{} : lines[level];
    std::vector<Loop>& nest = symbols[level].loops;
    // Compilers make several loops of one in the source.
    if (!nest.empty() && own.first != 0 && nest.back().first_line == own.first) nest.pop_back();
    Loop& added = nest.emplace_back(loop->traits);
    std::tie(added.first_line, added.last_line) = std::pair{own.first, own.last};
  }
  symbols.back().stall = stall;
  return symbols;
}

std::vector<LoopLines> Binary::lines_of(const MachineLoop& loop, std::uint64_t address) {
  return dwarf_ ? dwarf_->lines_of(loop, address, dwarf_bias_) : std::vector<LoopLines>{};
}

std::optional<std::size_t> Binary::own_level(const MachineLoop& loop, std::uint64_t address,
                                             std::span<const Symbol> symbols) {
  for (std::size_t level = holder_of(lines_of(loop, address)); level < symbols.size(); ++level) {
    if (origin_of(path_, symbols[level]) == Origin::program) return level;
  }
  return {};
}

std::optional<std::uint64_t> Binary::body_of(const MachineLoop& loop) {
  constexpr std::size_t most_tries = 64;
  const auto [body, is_new] = bodies_.try_emplace(&loop);
  for (const std::uint64_t address : loop.addresses | std::views::take(is_new && dwarf_ ? most_tries : 0)) {
    if (own_level(loop, address, functions_at(address))) return body->second = address;
  }
  return body->second;
}

}  // namespace hetscope
