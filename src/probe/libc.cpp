#include "probe/libc.hpp"

namespace hetscope::probe {

const Libc& libc() {
  // It needs no guard: a second thread can only come from a hook that has been here.
  static constinit Libc functions{};
  static constinit bool is_filled = false;
  if (is_filled) return functions;
#define HETSCOPE_FIND(name) functions.name = reinterpret_cast<decltype(Libc::name)>(dlsym(RTLD_NEXT, #name));
  HETSCOPE_LIBC_FUNCTIONS(HETSCOPE_FIND)
#undef HETSCOPE_FIND
  is_filled = true;
  return functions;
}

}  // namespace hetscope::probe
