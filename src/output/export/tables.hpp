#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.hpp"

namespace hetscope {

/// What the width of a stack can stand for.
std::vector<std::string> stack_weights();

/// A line for each call path, for flame graphs. `weight` is one of stack_weights().
std::string to_folded(const Report& report, std::string_view weight);

/// The table at this place in the JSON report, such as "blame.host_wait". Throws std::invalid_argument, with
/// the names of all tables, if there is none.
std::string to_csv(const Report& report, const std::string& table);

}  // namespace hetscope
