// The tool that Kokkos loads; see its Kokkos_Profiling_C_Interface.h.

#include "probe/counting.hpp"
#include "probe/regions/marks.hpp"

namespace hetscope::probe {
namespace {

using format::Sign;

constexpr Field kernel = key_of(Marker::kokkos_kernel);
constexpr Field region = key_of(Marker::kokkos_region);

struct Settings {
  bool requires_global_fencing;
};

struct Space {
  std::array<char, 64> name;
};

/// An empty label ends it.
void label_for_counters(std::string_view label) {
  if (const counters::Module* module = counting()) module->label(label.data(), label.size());
}

}  // namespace

#define HETSCOPE_KERNEL(kind)                                                                          \
  void kokkosp_begin_parallel_##kind(const char* label, std::uint32_t /*device*/, std::uint64_t* id) { \
    *id = 0;                                                                                           \
    label_for_counters(label);                                                                         \
    mark(Sign::begin_label, kernel, label);                                                            \
  }                                                                                                    \
  void kokkosp_end_parallel_##kind(std::uint64_t /*id*/) {                                             \
    label_for_counters({});                                                                            \
    mark(Sign::end, kernel);                                                                           \
  }

extern "C" {

// Otherwise Kokkos would wait for the device around each callback.
void kokkosp_request_tool_settings(std::uint32_t /*count*/, Settings* settings) {
  settings->requires_global_fencing = false;
}

HETSCOPE_KERNEL(for)
HETSCOPE_KERNEL(reduce)
HETSCOPE_KERNEL(scan)

void kokkosp_push_profile_region(const char* name) {
  mark(Sign::begin_range, region, name);
}

void kokkosp_pop_profile_region() {
  mark(Sign::end, region);
}

void kokkosp_begin_deep_copy(Space /*to*/, const char* target, const void* /*address*/, Space /*from*/,
                             const char* /*source*/, const void* /*origin*/, std::uint64_t /*bytes*/) {
  mark(Sign::begin_range, kernel, (PathBuffer{} << "deep_copy to " << target).view());
}

void kokkosp_end_deep_copy() {
  mark(Sign::end, kernel);
}

}  // extern "C"
}  // namespace hetscope::probe
