#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hetscope {

/// A text that changes with any of these files, or of those below these folders. It has each one's inode,
/// size and time of change, which no program can set back; one that is missing counts too.
///
/// None if that cannot tell: one is a pipe, they are too many, or one has changed so shortly before `since`
/// that the next change could get the same time.
std::optional<std::string> stamps_of(const std::vector<std::filesystem::path>& paths,
                                     std::chrono::system_clock::time_point since);

}  // namespace hetscope
