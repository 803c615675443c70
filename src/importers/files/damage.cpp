#include "importers/files/damage.hpp"

#include <fmt/format.h>

namespace hetscope {

void count_damage(const Input& input, bool content_is_cut, Health& health) {
  const std::string file = input.file().string();
  if (input.is_damaged()) {
    health.explain(
        Anomaly::bad_bytes,
        fmt::format("{}: {}, so even what was read may be wrong. Copy the file again.", file, input.fault()));
  }
  if (content_is_cut || (input.is_broken() && !input.is_damaged()))
    health.explain(Anomaly::cut_file, fmt::format("{} ends too early; the rest is missing.", file));
}

}  // namespace hetscope
