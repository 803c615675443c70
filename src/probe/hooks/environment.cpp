// OpenACC, NVTX, NCCL and Kokkos load the tool that a variable names. A static program would crash in loading
// the probe, so these variables are not in the environment: only a process that has the probe finds them set.

#include "probe/python/pytorch.hpp"
#include "probe/system/dynamic_section.hpp"
#include "probe/system/libc.hpp"
#include "probe/system/libraries.hpp"

namespace hetscope::probe {
namespace {

/// Kokkos before 3.7 reads only the older variable, and later ones warn of that.
bool has_old_kokkos() {
  return (is_loaded("libkokkoscore") || is_loaded("libtrilinos_kokkoscore")) &&
         !is_defined_by_program("_ZN6Kokkos10initializeERKNS_22InitializationSettingsE");
}

/// OpenACC takes a list of tools. Its runtime asks once.
[[maybe_unused]] const char* behind(const char* others) {
  static constinit PathBuffer list;
  if (list.view().empty()) list << others << ";" << path_of_probe();
  return list.c_str();
}

/// Where there is room for one tool, the user's choice comes first.
const char* with_probe(std::string_view name, const char* value) {
  const bool is_set = value != nullptr && *value != '\0';
#ifdef HETSCOPE_OPENACC
  if (name == "ACC_PROFLIB") return is_set ? behind(value) : path_of_probe();
#endif
  if (is_set) return value;
  const auto is_chosen = [](const char* variable) {
    const char* tool = libc().getenv(variable);
    return tool != nullptr && *tool != '\0';
  };
  const bool offers = name == "NVTX_INJECTION64_PATH" || name == "NCCL_PROFILER_PLUGIN" ||
                      (name == "KOKKOS_TOOLS_LIBS" && !is_chosen("KOKKOS_PROFILE_LIBRARY")) ||
                      (name == "KOKKOS_PROFILE_LIBRARY" && (value != nullptr || has_old_kokkos()));
  if (!offers) return value;
  return name.starts_with("KOKKOS") && is_chosen("KOKKOS_TOOLS_LIBS") ? libc().getenv("KOKKOS_TOOLS_LIBS")
                                                                      : path_of_probe();
}

}  // namespace

extern "C" char* getenv(const char* name) noexcept {
  if (name == pytorch::start_variable) pytorch::observe();
  return const_cast<char*>(with_probe(name, libc().getenv(name)));
}

extern "C" char* secure_getenv(const char* name) noexcept {
  return const_cast<char*>(with_probe(name, libc().secure_getenv(name)));
}

}  // namespace hetscope::probe
