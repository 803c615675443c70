#pragma once

#include <link.h>

namespace hetscope::probe {

/// Changes a pointer in a module's data, also where the loader has made that read-only. If the system
/// refuses, it stays as it is.
void overwrite_slot(void** slot, void* value, const dl_phdr_info& module);
/// In whichever module holds it.
void overwrite_slot(void** slot, void* value);

}  // namespace hetscope::probe
