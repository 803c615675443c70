#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>

namespace hetscope {

/// A failure that users can act on: it names the file and the cause.
class FileError : public std::runtime_error {
 public:
  FileError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error(file.string() + ": " + cause) {}
};

/// The file is of no format that we read, as opposed to a damaged file of ours.
class ForeignFile : public FileError {
 public:
  using FileError::FileError;
};

inline std::string describe_errno(int number) {
  return std::generic_category().message(number);
}

}  // namespace hetscope
