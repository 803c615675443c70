// For benchmarks/openmp-overhead: smooths an array in parallel loops that each take microseconds. It prints
// the median nanoseconds of one.
//
// Usage: short_regions ELEMENTS

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { batch = 1000, batches = 41 };

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void smooth(const double* from, double* to, long count) {
#pragma omp parallel for
  for (long i = 1; i < count - 1; ++i) to[i] = (from[i - 1] + from[i] + from[i + 1] + 1) / 3;
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
  double* const values = calloc(2 * (size_t)count, sizeof *values);
  if (values == NULL) return 1;
  double times[batches];
  for (int i = 0; i < batches; ++i) {
    const double start = omp_get_wtime();
    for (int sweep = 0; sweep < batch; sweep += 2) {
      smooth(values, values + count, count);
      smooth(values + count, values, count);
    }
    times[i] = (omp_get_wtime() - start) / batch;
  }
  qsort(times, batches, sizeof *times, ascending);
  printf("%.0f\n", 1e9 * times[batches / 2]);
  free(values);
}
