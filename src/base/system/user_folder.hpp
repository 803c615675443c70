#pragma once

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace hetscope {

/// By the XDG Base Directory Specification, which ignores a relative path.
inline std::filesystem::path user_folder(const char* variable, const char* in_home) {
  if (const char* chosen = std::getenv(variable); chosen != nullptr && *chosen == '/') return chosen;
  const char* home = std::getenv("HOME");
  const passwd* user = home == nullptr ? getpwuid(getuid()) : nullptr;
  if (user != nullptr) home = user->pw_dir;
  return std::filesystem::path{home != nullptr ? home : "/"} / in_home;
}

}  // namespace hetscope
