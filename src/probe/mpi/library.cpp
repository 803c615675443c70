#include "probe/mpi/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "format/layout.hpp"
#include "probe/system/dynamic_section.hpp"

namespace hetscope::probe::mpi {
namespace {

/// The one that hetscope-build-mpi made for the library of that name, if there is one.
void* open_wrapper(std::string_view soname) {
  PathBuffer path;
  if (const char* chosen = std::getenv(format::mpi_wrappers_variable)) {
    path << chosen << "/";
  } else {
    std::string_view folder = path_of_probe();
    folder.remove_suffix(folder.size() - (folder.rfind('/') + 1));
    path << folder << "mpi/";
  }
  return soname.empty() ? nullptr : dlopen((path << soname).c_str(), RTLD_NOW);
}

bool describe_site(void* wrapper, hetscope_mpi_site_1& site) {
  void* describe = wrapper != nullptr ? dlsym(wrapper, "hetscope_describe_mpi_1") : nullptr;
  if (describe != nullptr) reinterpret_cast<void (*)(hetscope_mpi_site_1*)>(describe)(&site);
  return describe != nullptr;
}

Abi abi_of(const hetscope_mpi_site_1& site) {
  return {.handle_size = site.handle_size,
          .any_source = site.any_source,
          .proc_null = site.proc_null,
          .error_truncate = site.error_truncate,
          .status_ignore = site.status_ignore,
          .status_size = site.status_size / sizeof(int),
          .source_at = site.source_at / sizeof(int),
          .tag_at = site.tag_at / sizeof(int),
          .world = {site.world},
          .self = {site.self},
          .no_communicator = {site.no_communicator},
          .no_request = {site.no_request},
          .byte = {site.byte}};
}

}  // namespace

Library::Found Library::find() {
  const void* known_to_all = find_next("PMPI_Comm_rank");
  if (known_to_all == nullptr) return Found::none;
  void* own = hold(known_to_all);
  const std::string_view soname = DynamicSection{*module_at(known_to_all)}.soname();
  const bool is_open_mpi = dlsym(own, open_mpi_abi.world.symbol) != nullptr;
  bool is_known = soname.ends_with(is_open_mpi ? ".so.40" : ".so.12");
  static_cast<Abi&>(*this) = is_open_mpi ? open_mpi_abi : mpich_abi;
  if (void* wrapper = open_wrapper(soname); describe_site(wrapper, site)) {
    static_cast<Abi&>(*this) = abi_of(site);
    if (const void* value = dlsym(wrapper, "hetscope_mpi_lock_exclusive"))
      lock_exclusive = *static_cast<const int*>(value);
    is_known = true;
  }

  for (Predefined* constant : {&world, &self, &no_communicator, &no_request, &byte}) {
    if (constant->symbol == nullptr) continue;
    // The executable may hold a copy, which then is the one in use.
    const void* global = dlsym(RTLD_DEFAULT, constant->symbol);
    constant->value = address_of(global != nullptr ? global : dlsym(own, constant->symbol));
  }
#define HETSCOPE_FIND(name)                   \
  (name).address = dlsym(own, "PMPI_" #name); \
  is_known &= (name).address != nullptr;
  HETSCOPE_MPI_HELPERS(HETSCOPE_FIND)
#undef HETSCOPE_FIND
  Group_from_session_pset.address = dlsym(own, "PMPI_Group_from_session_pset");
  dlerror();
  return is_known ? Found::known : Found::unknown;
}

Status Library::status_in(Address array, std::size_t index) const {
  const std::uint32_t* status = pointer_to<std::uint32_t>(array) + (index * status_size);
  if (site.read_status != nullptr) {
    Status own{status[source_at], status[tag_at]};
    int is_cancelled = 0;
    site.read_status(status, &own.bytes, &is_cancelled);
    own.is_cancelled = Field{is_cancelled != 0};
    return own;
  }
  // MPICH keeps the flag in the lowest bit of the size's upper half.
  const Field upper_half = status[bytes_at + 1] >> (cancelled_at == bytes_at + 1 ? 1U : 0U);
  return {status[source_at], status[tag_at], upper_half << 32U | status[bytes_at], status[cancelled_at] & 1U};
}

int Library::rank_in(Word communicator) const {
  int rank = 0;
  Comm_rank(communicator, &rank);
  return rank;
}

int Library::size_of(Word communicator) const {
  int size = 0;
  Comm_size(communicator, &size);
  return size;
}

}  // namespace hetscope::probe::mpi
