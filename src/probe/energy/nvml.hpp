#pragma once

#include "probe/catalogue.hpp"

namespace hetscope::probe::energy {

/// From now on, records the energy of an NVIDIA device, or why it cannot. `uuid` is from intern_uuid.
void watch_gpu(EntryId device, EntryId uuid);

}  // namespace hetscope::probe::energy
