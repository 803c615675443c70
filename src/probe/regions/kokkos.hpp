#pragma once

namespace hetscope::probe {

/// Before 3.7, Kokkos knows its tool only by a variable that later releases warn of. This sets it for those.
void invite_old_kokkos();

}  // namespace hetscope::probe
