#pragma once

#include <string>

#include "analysis/report.hpp"

namespace hetscope {

/// The whole report; docs/report.md describes the keys.
std::string to_json(const Report& report);

}  // namespace hetscope
