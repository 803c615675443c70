// GCC's OpenMP runtime loads OpenACC's tools as it starts, which a static program does not survive.

#include <stdio.h>

int main(void) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i <= 100; ++i) sum += i;
  printf("%d\n", sum);
}
