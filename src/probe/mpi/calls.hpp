#pragma once

#include "probe/mpi/function.hpp"

namespace hetscope::probe::mpi {

/// Passes the call on, records what it did, and returns its result.
int run(Invocation& call);

}  // namespace hetscope::probe::mpi
