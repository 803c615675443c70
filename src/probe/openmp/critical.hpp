#pragma once

// Waits for `critical` and `ordered` sections. `section` is any address that stands for one.

namespace hetscope::probe::openmp {

/// An ordered section may keep a thread out while no other is in it.
void want_section(const void* section, bool is_ordered);
void enter_section(const void* section, bool is_ordered);
/// Shortly before or after the runtime lets the next thread in.
void leave_section(const void* section);

}  // namespace hetscope::probe::openmp
