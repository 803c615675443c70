#include "importers/symbols/debug_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace hetscope {

bool has_debug_file(std::span<const unsigned char> id, const std::filesystem::path& binary, const char* link,
                    const std::filesystem::path& all) {
  std::vector places{all /
                     fmt::format(".build-id/{:02x}/{:02x}.debug", id.front(), fmt::join(id.subspan(1), ""))};
  if (const std::filesystem::path folder = binary.parent_path(); link != nullptr)
    places.insert(places.end(),
                  {folder / link, folder / ".debug" / link, all / folder.relative_path() / link});
  return std::ranges::any_of(places, [&](const std::filesystem::path& place) {
    std::error_code unreachable;
    return place != binary && std::filesystem::exists(place, unreachable);
  });
}

}  // namespace hetscope
