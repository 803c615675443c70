#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

namespace hetscope::cli {

/// Where an output goes: whole or not at all, and never over something that must stay. Throws FileError.
class Destination {
 public:
  enum class Kind : std::uint8_t { file, otf2_folder };

  /// Fails early if it is clear that the output cannot go there. For a file, "-" is standard output.
  Destination(const std::filesystem::path& name, Kind kind);

  /// Fails if writing would destroy this input, or a part of it.
  void spare(const std::filesystem::path& input) const;

  void write(std::string_view bytes) const;
  /// `make` creates the output under another name beside its own.
  void replace(const std::function<void(const std::filesystem::path&)>& make) const;

 private:
  void check(Kind kind) const;

  std::filesystem::path name_;  // as the user gave it
  std::filesystem::path
      place_;  // with links followed; empty for a pipe or a device, which is written in place
};

}  // namespace hetscope::cli
