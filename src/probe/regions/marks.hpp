#pragma once

#include "format/region_records.hpp"
#include "probe/log/catalogue.hpp"

namespace hetscope::probe {

/// Each source pairs its own begins and ends.
enum class Marker : std::uint8_t {
  header = 1,
  nvtx_domain,
  nvtx_range,
  kokkos_region,
  kokkos_kernel,
  directive,
  lambda,
  pytorch
};

constexpr Field key_of(Marker source, Field number = 0) {
  return number << 8U | static_cast<Field>(source);
}

/// Records it with the thread's stack.
void mark(format::Sign sign, Field key, std::string_view name = {});

}  // namespace hetscope::probe
