#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace hetscope::test {

struct Outcome {
  int status = 0;  ///< as a shell has it: 128 + N for signal N
  std::string out;
  std::string err;
};

/// A temporary folder in which to write files and run commands.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(const std::filesystem::path& name) const { return folder_ / name; }
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content);
  /// Runs a line of bash. hetscope, the examples and the test programs are on its PATH; $PROGRAMS holds the
  /// last.
  Outcome run(const std::string& line);

 private:
  std::filesystem::path folder_;
};

std::string content_of(const std::filesystem::path& file);

}  // namespace hetscope::test
