#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hetscope {

/// What `counters` and `sweep` ask of a program; see counters::Request.
struct Counting {
  std::filesystem::path metrics;
  std::filesystem::path output;
  unsigned passes = 1;
  std::vector<std::string> kernels;
  std::string launches;
  bool simulates = false;
  std::optional<unsigned> patience;  ///< in seconds
};

/// Sets the variables for the programs that this process starts.
void ask_for_counters(const Counting& counting);

/// The result files of that name: its own, and those of ranks and of further processes.
std::vector<std::filesystem::path> result_files(const std::filesystem::path& output);

/// With its rank, if this process is one.
std::filesystem::path own_output(const std::filesystem::path& output);

}  // namespace hetscope
