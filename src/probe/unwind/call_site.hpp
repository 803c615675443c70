#pragma once

#include <cstdint>
#include <optional>

#include "probe/system/system.hpp"

namespace hetscope::probe {

enum class Callee : std::uint8_t { none, this_function, other_function, unknown };

/// What the instruction before a supposed return address calls, compared with `function`.
Callee callee_before(Address return_address, Address function);

/// How unlikely it is that the call before a supposed return address led to `pc`, in a function whose start
/// is unknown. Nothing if it cannot have.
std::optional<Address> doubt_about_call(Address return_address, Address pc);

}  // namespace hetscope::probe
