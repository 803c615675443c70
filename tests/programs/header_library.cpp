// The program's loop body runs in a copy of a library's header, under that library's namespace.

#include "scenario.h"

namespace RAJA {  // NOLINT(readability-identifier-naming)

template <class Body>
OPAQUE void forall(int count, Body body) {
  for (int i = 0; i < count; ++i) body(i);
}

OPAQUE void prepare() {
  for (long i = 0; i < 600'000'000; ++i) __asm__ volatile("");
}

}  // namespace RAJA

OPAQUE void relax(double* x) {
  RAJA::forall(100'000, [x](int i) {  // body begins
    *x = *x * 0.999 + i;
  });
  NO_TAIL_CALL();
}

int main() {
  double x = 1;
  RAJA::prepare();  // call
  for (int pass = 0; pass < 2000; ++pass) relax(&x);
}
