#pragma once

#include <functional>
#include <string_view>

namespace hetscope {

/// Long work calls this now and then with what it is doing and the part done, from 0 to 1.
using Progress = std::function<void(std::string_view stage, double done)>;

inline void no_progress(std::string_view /*stage*/, double /*done*/) {}

}  // namespace hetscope
