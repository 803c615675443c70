// An MPI of no known family. Its handles are of its own kind, and it accepts no others.

#include <stdlib.h>

enum { world = 91 };

int PMPI_Comm_rank(int communicator, int* rank) {
  if (communicator != world) abort();
  *rank = 0;
  return 0;
}

int MPI_Init(const int* argc, char*** argv) {
  return argc == NULL && argv == NULL ? 0 : 1;
}

/// Answers with its arguments, the last of which come on the stack.
int MPI_Recv(int* buffer, int count, int type, int source, int tag, int communicator, int* status) {
  *buffer = count + type + source + tag;
  *status = communicator;
  return 7;
}
