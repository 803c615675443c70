#pragma once

#include "counters/module.hpp"

namespace hetscope::probe {

/// The library that counts kernels, which the first call loads. Null unless HETSCOPE_METRICS asks for it.
const counters::Module* counting();

}  // namespace hetscope::probe
