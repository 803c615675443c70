// What include/hetscope/annotate.h and its Fortran module call.

#include <algorithm>

#include "hetscope/annotate.h"
#include "probe/regions/marks.hpp"
#include "probe/session.hpp"

namespace hetscope::probe {
namespace {

Field to_count(double amount) {
  return amount > 0 ? static_cast<Field>(std::min(amount + 0.5, 1e19)) : 0;
}

void declare(bool is_for_kernel, double flops, double bytes) {
  const KeepErrno keep;
  ThreadLog* log = this_thread();
  if (log == nullptr) return;
  const Busy busy{log};
  const EntryId stack = is_for_kernel ? EntryId::none : log->unwinder.here(log->stack).id;
  log->add(format::Work{field(now()), field(stack), to_count(flops), to_count(bytes)});
}

}  // namespace

extern "C" void hetscope_annotate(int what, const char* name, size_t length, double flops, double bytes) {
  using format::Sign;
  constexpr Field key = key_of(Marker::header);
  switch (what) {
    case HETSCOPE_RANGE_BEGIN: return mark(Sign::begin_range, key, {name, length});
    case HETSCOPE_RANGE_END: return mark(Sign::end, key);
    case HETSCOPE_STEP_BEGIN: return mark(Sign::begin_step, key);
    case HETSCOPE_STEP_END: return mark(Sign::end_step, key);
    case HETSCOPE_DECLARE_WORK: return declare(false, flops, bytes);
    case HETSCOPE_DECLARE_KERNEL: return declare(true, flops, bytes);
    default: return;  // of a newer header
  }
}

}  // namespace hetscope::probe
