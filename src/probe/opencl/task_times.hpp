#pragma once

#include <CL/cl.h>

#include "format/records.hpp"

namespace hetscope::probe::opencl {

/// Records the command's times when it has run. It takes over a reference to the event, since a runtime may
/// forget one that is released and complete.
void time_command(cl_event event, format::Field command);

/// From now on a thread of ours asks for the events' states. In NVIDIA's driver, a callback for each would
/// make a launch a quarter slower.
void avoid_callbacks();

}  // namespace hetscope::probe::opencl
