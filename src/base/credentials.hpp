#pragma once

#include <string>
#include <vector>

namespace hetscope {

/// With "***" in place of what looks like a password, a token or a key. A word may be a line for a shell.
std::string without_credentials(std::string word);
std::vector<std::string> without_credentials(std::vector<std::string> command);

}  // namespace hetscope
