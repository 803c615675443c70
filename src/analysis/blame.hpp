#pragma once

#include "analysis/ledger.hpp"
#include "analysis/run.hpp"

// Blame shifting, after Chabbi, Murthy, Fagan and Mellor-Crummey, "Scalable Performance Analysis on
// Heterogeneous Architectures with HPCToolkit". Each nanosecond of waiting is booked exactly once.

namespace hetscope {

/// Books each slice of each host wait, in equal parts, to the running tasks that the wait depends on.
Ledger blame_host_waits(const Run& run);

/// Books each device's idle time to what the thread that submits next was doing.
Ledger blame_idle_devices(const Run& run);

}  // namespace hetscope
