#pragma once

#include <string>

#include "analysis/chronicle.hpp"

namespace hetscope {

/// The bytes of a trace in Perfetto's own format.
std::string to_perfetto(const Chronicle& chronicle);

}  // namespace hetscope
