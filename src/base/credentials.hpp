#pragma once

#include <map>
#include <string>
#include <vector>

namespace hetscope {

/// With "***" in place of what looks like a password, a token or a key. A word may be a line for a shell.
std::vector<std::string> without_credentials(std::vector<std::string> command);
/// Of variables or parameters. Numbers stay, since models are made of them.
std::map<std::string, std::string> without_credentials(std::map<std::string, std::string> values);

}  // namespace hetscope
