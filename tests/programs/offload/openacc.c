#include <openacc.h>
#include <stdio.h>

enum { cells = 1 << 16 };
static double field[cells];

int main(void) {
#pragma acc enter data copyin(field)
  for (int step = 0; step < 20; ++step) {
#pragma acc parallel loop present(field) async(1)
    for (int i = 0; i < cells; ++i) {
      for (int term = 0; term < 100; ++term) field[i] = (field[i] * 0.999) + 0.5;
    }
#pragma acc kernels present(field) async(2)
    for (int i = 0; i < cells; ++i) {
      for (int term = 0; term < 50; ++term) field[i] = (field[i] * 0.999) + 0.5;
    }
    if (acc_async_test(1) == 0) return 1;
    acc_wait(1);
#pragma acc wait(1, 2)
#pragma acc update self(field)
  }
  acc_wait_all();
#pragma acc exit data copyout(field)
  printf("%f\n", field[1]);
}
