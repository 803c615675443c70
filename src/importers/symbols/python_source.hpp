#pragma once

#include <string_view>
#include <vector>

#include "importers/symbols/binary.hpp"

namespace hetscope {

/// The classes, functions and loops of a Python file, by their indentation. Bytecode changes with each
/// release, and has no qualified names before 3.11.
class PythonSource {
 public:
  PythonSource() = default;
  explicit PythonSource(std::string_view text);
  /// Empty if the file cannot be read.
  static PythonSource open(const std::string& file);

  /// The function or class around the line, or else `<module>`, with its loops around that line.
  [[nodiscard]] Symbol lookup(std::uint32_t line) const;

 private:
  struct Block {
    enum class Kind : std::uint8_t { loop, function, type };
    Kind kind;
    std::string name;
    std::size_t indent;
    std::uint32_t first_line;
    std::uint32_t last_line;
  };

  std::vector<Block> blocks_;  // by their first line
};

}  // namespace hetscope
