#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "importers/otf2/records.hpp"
#include "trace/health.hpp"

namespace hetscope::otf2 {

/// An OTF2 archive, read through libotf2.
class Archive {
 public:
  /// Reads the global definitions. Throws FileError.
  explicit Archive(const std::filesystem::path& anchor);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  [[nodiscard]] const Definitions& definitions() const;
  /// The program and its arguments, once an event has given them.
  [[nodiscard]] const std::vector<std::string>& command() const;

  /// As much of a location as its files hold.
  Track read(const Location& location, Health& health);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace hetscope::otf2
