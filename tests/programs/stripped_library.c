// All its time lies in a parallel region that has no symbol.

#include "scenario.h"

void library_entry(void) {
#pragma omp parallel num_threads(2)
  burn(0.3);
  NO_TAIL_CALL();
}
