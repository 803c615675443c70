#pragma once

#include <filesystem>
#include <string>

namespace hetscope {

/// The file that a shell would run for this word. Throws FileError if there is none.
std::filesystem::path find_program(const std::string& name);

/// Why the dynamic loader will not put the probe into this program; empty if nothing speaks against it.
std::string why_unrecordable(const std::filesystem::path& program);

}  // namespace hetscope
