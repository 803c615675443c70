#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "counters/variables.hpp"

namespace hetscope::counters {

inline constexpr unsigned most_passes = 10'000;
inline constexpr unsigned most_patience = 1'000'000;

/// Launches by their number among those of their kernel, from 1.
class LaunchNumbers {
 public:
  LaunchNumbers() = default;
  /// As in "1,5-10,100-"; empty for all. Throws std::invalid_argument.
  explicit LaunchNumbers(std::string_view text);
  [[nodiscard]] bool contains(std::uint64_t number) const;

 private:
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges_;
};

/// What to count.
struct Request {
  std::filesystem::path metrics_file;
  std::vector<std::string> metrics;
  std::filesystem::path output;
  bool keeps_files = false;
  unsigned passes = 1;
  std::vector<std::string> kernels;  ///< a shell's patterns; empty for all
  LaunchNumbers launches;
  bool simulates = false;
  /// A kernel that runs for longer may be waiting for the program, which then must go on.
  std::chrono::seconds patience{default_patience};

  [[nodiscard]] bool wants(const std::string& kernel, std::uint64_t number) const;
};

/// The names in a metrics file, each once. Throws FileError.
std::vector<std::string> read_metrics(const std::filesystem::path& file);

/// From the variables of variables.hpp. Throws FileError or std::invalid_argument.
Request request_of_environment();

}  // namespace hetscope::counters
