#include "probe/energy/powercap.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "format/energy_records.hpp"

namespace hetscope::probe::energy {
namespace {

constexpr Duration period = 20ms;

/// Sets errno where it fails.
std::optional<std::string_view> read_line(const char* path, std::span<char> room) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  const ssize_t size = read(file, room.data(), room.size());
  close(file);
  if (size < 0) return std::nullopt;
  const std::string_view text{room.data(), static_cast<std::size_t>(size)};
  return text.substr(0, text.find_first_of("\r\n"));
}

std::optional<Field> read_number(const char* path) {
  std::array<char, 32> room{};
  const std::optional<std::string_view> line = read_line(path, room);
  if (!line) return std::nullopt;
  Field value = 0;
  if (std::from_chars(line->begin(), line->end(), value).ec == std::errc{}) return value;
  errno = ENODATA;
  return std::nullopt;
}

std::optional<Field> read_counter(EntryId path) {
  return read_number((PathBuffer{} << entry(path).key()).c_str());
}

constexpr Field no_value = ~Field{0};

}  // namespace

void Powercap::start() {
  if (count_ == 0 && fault_ == EntryId::none) {
    const char* chosen = std::getenv(format::powercap_variable);
    const std::string_view folder = chosen != nullptr && *chosen != '\0' ? chosen : "/sys/class/powercap";
    find_packages(folder);
    // As in /sys/devices/virtual/powercap, which is what containers mount.
    if (count_ == 0) find_packages((PathBuffer{} << folder << "/intel-rapl").view());
    if (count_ == 0) fail(folder, ENODEV);
  }
  for (Package& package : std::span{packages_}.first(count_)) {
    package.first_value = read_counter(package.counter).value_or(no_value);
    if (package.first_value == no_value && errno != ENODATA) return fail(entry(package.counter).key(), errno);
  }
}

void Powercap::find_packages(std::string_view folder) {
  for_each_name((PathBuffer{} << folder).c_str(),
                [&](std::string_view zone, int /*listing*/) { add_package(folder, zone); });
}

/// A zone with two colons is part of a package, the mmio zones repeat packages, and psys holds them all.
void Powercap::add_package(std::string_view folder, std::string_view zone) {
  if (zone.find("rapl:") == std::string_view::npos || std::ranges::count(zone, ':') != 1 ||
      count_ == packages_.size())
    return;
  const auto path = [&](std::string_view file) {
    return PathBuffer{} << folder << "/" << zone << "/" << file;
  };
  std::array<char, 64> room{};
  const std::string_view name = read_line(path("name").c_str(), room).value_or("");
  if (!name.empty() && !name.starts_with("package")) return;
  packages_[count_++] = {intern_text(name.empty() ? zone : name), intern_text(path("energy_uj").view()),
                         read_number(path("max_energy_range_uj").c_str()).value_or(0)};
}

void Powercap::fail(std::string_view path, int error) {
  fault_ = intern_text(path);
  error_ = error;
  count_ = 0;
}

void Powercap::describe(EventsFile& file, Time start) {
  const auto write = [&](const auto& record) { file.add(0, format::Record::of(record)); };
  if (fault_ != EntryId::none)
    write(format::Meter{.fault = field(fault_), .error = static_cast<Field>(error_)});
  for (const Package& package : std::span{packages_}.first(count_)) {
    write(format::Meter{.id = field(package.counter), .name = field(package.name), .range = package.range});
    if (package.first_value != no_value)
      write(format::Reading{field(start), field(package.counter), package.first_value});
  }
  next_reading_ = start + period;
}

void Powercap::read(EventsFile& file, Time time) {
  for (const Package& package : std::span{packages_}.first(count_)) {
    if (const std::optional<Field> value = read_counter(package.counter))
      file.add(0, format::Record::of(format::Reading{field(time), field(package.counter), *value}));
  }
  next_reading_ = time + period;
}

}  // namespace hetscope::probe::energy
