#pragma once

#include <link.h>

#include <optional>

#include "probe/system.hpp"

namespace hetscope::probe {

/// Of the loaded libraries, with the executable as 0. One at a time, since dlopen must not be called from
/// inside the loader's iteration.
inline std::optional<PathBuffer> path_of_library(int index) {
  struct Search {
    int left;
    std::optional<PathBuffer> path;
  } search{index};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& own = *static_cast<Search*>(data);
        if (own.left-- > 0) return 0;
        own.path.emplace() << info->dlpi_name;
        return 1;
      },
      &search);
  return search.path;
}

}  // namespace hetscope::probe
