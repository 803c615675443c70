// For benchmarks/openmp-overhead: smooths an array in parallel loops that each take microseconds.
//
// Usage: short_regions ELEMENTS REGIONS

#include <stdlib.h>

static void smooth(const double* from, double* to, long count) {
#pragma omp parallel for
  for (long i = 1; i < count - 1; ++i) to[i] = (from[i - 1] + from[i] + from[i + 1] + 1) / 3;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = strtol(argv[1], NULL, 10);
  double* const values = calloc(2 * (size_t)count, sizeof *values);
  if (values == NULL) return 1;
  for (long left = strtol(argv[2], NULL, 10); left > 0; left -= 2) {
    smooth(values, values + count, count);
    smooth(values + count, values, count);
  }
  free(values);
}
