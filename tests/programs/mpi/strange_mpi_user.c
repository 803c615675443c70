#include <stdio.h>

int MPI_Init(const int* argc, char*** argv);
int MPI_Recv(int* buffer, int count, int type, int source, int tag, int communicator, int* status);

int main(void) {
  int value = 0;
  int status = 0;
  if (MPI_Init(NULL, NULL) != 0) return 1;
  const int result = MPI_Recv(&value, 1, 20, 300, 4000, 91, &status);
  printf("%d %d %d\n", result, value, status);
  return 0;
}
