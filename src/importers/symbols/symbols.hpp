#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "format/file.hpp"
#include "importers/symbols/python_source.hpp"

namespace hetscope {

/// The functions at recorded addresses: from the recording's symbols file, else from this machine's binaries.
class Symbols {
 public:
  /// Only `record` opens Python's source files. A recording from elsewhere could name any file as one.
  explicit Symbols(bool opens_sources = false) : opens_sources_(opens_sources) {}

  /// Throws FileError.
  format::Damage load(const std::filesystem::path& file);
  /// Writes all that was loaded or found. Throws FileError.
  void save(const std::filesystem::path& file) const;

  /// The function at the address, then those inlined there. Empty if the module cannot be had.
  const std::vector<Symbol>& lookup(const Module& module, format::Field address);
  /// As PythonSource::lookup. It is stored with the file as its module, and the line as its address.
  const Symbol& lookup_python(const std::string& file, std::uint32_t line);
  /// Whether a binary on this machine, outside `recording`, agrees that an address lies in that source file.
  [[nodiscard]] bool is_named_by_binary(const std::string& file,
                                        const std::filesystem::path& recording) const;
  /// The files and folders that it has looked for on this machine.
  [[nodiscard]] std::vector<std::filesystem::path> consulted() const;
  /// The paths of the modules that could not be had.
  [[nodiscard]] std::set<std::string> missing() const;

 private:
  bool opens_sources_;
  std::map<Module, std::map<format::Field, std::vector<Symbol>>> known_;
  std::map<Module, std::unique_ptr<Binary>> binaries_;
  std::map<std::string, PythonSource> sources_;
};

}  // namespace hetscope
