#include "output/units.hpp"

#include <fmt/format.h>

#include <initializer_list>

namespace hetscope {
namespace {

std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  if (unit == units.begin() || value >= 99.95) return fmt::format("{:.0f} {}", value, *unit);
  return fmt::format("{:.{}f} {}", value, value >= 9.995 ? 1 : 2, *unit);
}

}  // namespace

std::string format_time(Duration time) {
  return scaled(static_cast<double>(time.count()), {"ns", "µs", "ms", "s"});
}

std::string format_bytes(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string format_energy(std::uint64_t microjoules) {
  return scaled(static_cast<double>(microjoules), {"µJ", "mJ", "J", "kJ", "MJ"});
}

std::string format_count(std::uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string format_count(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : many);
}

std::string format_share(Duration part, Duration whole) {
  const double percent = 100 * ratio(part, whole);
  if (percent > 0 && percent <= 0.5) return "<1%";
  if (percent >= 99.5 && part < whole) return ">99%";
  return fmt::format("{:.0f}%", percent);
}

std::string format_share(std::uint64_t part, std::uint64_t whole) {
  return format_share(Duration{part}, Duration{whole});
}

}  // namespace hetscope
