// Each message of a scenario has a size of its own, so a test can tell whether two ends belong together.

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "../scenario.h"
#include "hetscope/annotate.h"

enum { large = 1 << 20 };

static int rank;
static char sent[large];
static char got[4][large];

static void send(int bytes, int to, int tag, MPI_Comm communicator) {
  MPI_Send(sent, bytes, MPI_CHAR, to, tag, communicator);
}

static void receive(int from, int tag, MPI_Comm communicator) {
  MPI_Recv(got[0], large, MPI_CHAR, from, tag, communicator, MPI_STATUS_IGNORE);
}

static void post_receives(int count, MPI_Request* requests) {
  for (int i = 0; i < count; ++i)
    MPI_Irecv(got[i], large, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
}

/// 16 messages
static void complete_in_every_way(void) {
  MPI_Request two[2];
  int flag = 0;
  int index = 0;
  int count = 0;
  int indices[2];
  MPI_Status statuses[2];

  post_receives(2, two);
  MPI_Wait(&two[1], statuses);  // not in the order in which they match
  MPI_Wait(&two[0], MPI_STATUS_IGNORE);
  REQUIRE(statuses[0].MPI_TAG == 2);
  post_receives(2, two);
  MPI_Waitall(2, two, MPI_STATUSES_IGNORE);
  post_receives(2, two);
  for (int i = 0; i < 3; ++i) MPI_Waitany(2, two, &index, MPI_STATUS_IGNORE);
  REQUIRE(index == MPI_UNDEFINED);
  post_receives(2, two);
  while (count != MPI_UNDEFINED) MPI_Waitsome(2, two, &count, indices, statuses);

  post_receives(2, two);
  for (flag = 0; !flag;) MPI_Test(&two[0], &flag, MPI_STATUS_IGNORE);
  for (flag = 0; !flag;) MPI_Request_get_status(two[1], &flag, MPI_STATUS_IGNORE);
  MPI_Request_free(&two[1]);
  post_receives(2, two);
  for (flag = 0; !flag;) MPI_Testall(2, two, &flag, statuses);
  post_receives(2, two);
  for (flag = 0; !flag || index != MPI_UNDEFINED;) MPI_Testany(2, two, &index, &flag, MPI_STATUS_IGNORE);
  post_receives(2, two);
  for (count = 0; count != MPI_UNDEFINED;) MPI_Testsome(2, two, &count, indices, MPI_STATUSES_IGNORE);
}

/// 24 messages from rank 0 to rank 1
static void send_in_every_way(void) {
  MPI_Request requests[4];
  for (int bytes = 1; bytes <= 16; ++bytes) send(bytes, 1, bytes % 3, MPI_COMM_WORLD);
  MPI_Ssend(sent, 17, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
  MPI_Buffer_attach(got[3], large);
  MPI_Bsend(sent, 9, MPI_SHORT, 1, 0, MPI_COMM_WORLD);
  MPI_Isend(sent, 19, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(sent, 20, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Issend(sent, large, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(sent, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

  MPI_Send_init(sent, 21, MPI_CHAR, 1, 5, MPI_COMM_WORLD, requests);
  for (int i = 0; i < 2; ++i) {
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(requests);
  send(22, 1, 6, MPI_COMM_WORLD);
}

static void receive_in_every_way(void) {
  MPI_Request request;
  MPI_Irecv(got[0], 1, MPI_CHAR, 0, 5, MPI_COMM_WORLD, &request);  // rank 0 cannot have come so far
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  complete_in_every_way();
  receive(MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  for (int i = 0; i < 5; ++i) receive(0, 0, MPI_COMM_WORLD);

  MPI_Recv_init(got[0], large, MPI_CHAR, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, &request);
  for (int i = 0; i < 2; ++i) {
    MPI_Startall(1, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);

  MPI_Message message;
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(got[0], large, MPI_CHAR, &message, MPI_STATUS_IGNORE);
}

static void* exchange(void* communicator) {
  for (int i = 0; i < 5; ++i) {
    char buffer[64];
    MPI_Request requests[2];
    MPI_Irecv(buffer, sizeof buffer, MPI_CHAR, MPI_ANY_SOURCE, 0, *(MPI_Comm*)communicator, &requests[0]);
    MPI_Isend(sent, 30 + i, MPI_CHAR, 1 - rank, 0, *(MPI_Comm*)communicator, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

/// Two ranks; 24 + 4 + 20 messages
static void messages(void) {
  rank == 0 ? send_in_every_way() : receive_in_every_way();
  MPI_Sendrecv(sent, 23 + rank, MPI_CHAR, 1 - rank, 0, got[0], large, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(got[0], 25, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

  MPI_Comm copies[2];
  pthread_t threads[2];
  for (int i = 0; i < 2; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &copies[i]);
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, exchange, &copies[i]);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

static void pass_around(int bytes, MPI_Comm ring) {
  int own = 0;
  int size = 0;
  MPI_Comm_rank(ring, &own);
  MPI_Comm_size(ring, &size);
  MPI_Sendrecv(sent, bytes + rank, MPI_CHAR, (own + 1) % size, 0, got[0], large, MPI_CHAR, MPI_ANY_SOURCE, 0,
               ring, MPI_STATUS_IGNORE);
}

static void collect(MPI_Comm all) {
  const int counts[3] = {1, 0, 1};
  const int places[3] = {0, 1, 1};
  int own = 0;
  MPI_Request requests[2];
  MPI_Comm_rank(all, &own);
  MPI_Bcast(got[0], 1, MPI_CHAR, 0, all);
  MPI_Reduce(sent, got[0], 1, MPI_INT, MPI_SUM, 2, all);
  MPI_Gather(own == 1 ? MPI_IN_PLACE : sent, own == 1 ? 0 : 1, MPI_CHAR, got[0], 1, MPI_CHAR, 1, all);
  MPI_Allreduce(sent, got[0], 0, MPI_INT, MPI_SUM, all);
  MPI_Allgatherv(sent, counts[own], MPI_CHAR, got[0], counts, places, MPI_CHAR, all);
  MPI_Scan(sent, got[0], 1, MPI_INT, MPI_SUM, all);
  MPI_Ibarrier(all, &requests[0]);
  MPI_Ialltoall(sent, 1, MPI_CHAR, got[0], 1, MPI_CHAR, all, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/// Three ranks; 4 rings of 3 messages, 2 across an inter-communicator, and 2 in a pair
static void communicators(void) {
  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  pass_around(10, reversed);
  collect(reversed);
  MPI_Comm_free(&reversed);

  MPI_Comm half;
  MPI_Comm inter;
  MPI_Comm merged;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
  pass_around(20, half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - (rank % 2), 9, &inter);
  if (rank != 1) send(30 + rank, 0, 0, inter);
  for (int i = 0; rank == 1 && i < 2; ++i) receive(MPI_ANY_SOURCE, 0, inter);
  MPI_Barrier(inter);
  MPI_Intercomm_merge(inter, rank % 2, &merged);
  pass_around(40, merged);

  MPI_Comm copy;
  MPI_Request request;
  MPI_Comm_idup(merged, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  pass_around(50, copy);

  if (rank == 0) return;
  MPI_Group world;
  MPI_Group rest;
  MPI_Comm pair;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, (int[]){0}, &rest);
  MPI_Comm_create_group(MPI_COMM_WORLD, rest, 4, &pair);
  pass_around(60, pair);
}

OPAQUE static void dawdle(void) {
  usleep(200000);
  NO_TAIL_CALL();
}

/// Rank 1 waits for rank 0 three times: in a receive, a probe and a polling loop.
static void late(void) {
  for (int tag = 0; rank == 0 && tag < 3; ++tag) {
    receive(1, 0, MPI_COMM_WORLD);
    dawdle();
    send(1, 1, tag, MPI_COMM_WORLD);
  }
  if (rank != 1) return;
  send(1, 0, 0, MPI_COMM_WORLD);
  receive(0, 0, MPI_COMM_WORLD);

  send(1, 0, 0, MPI_COMM_WORLD);
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  receive(0, 1, MPI_COMM_WORLD);

  MPI_Request request;
  send(1, 0, 0, MPI_COMM_WORLD);
  post_receives(1, &request);
  for (int flag = 0; !flag;) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

/// For two seconds, rank 0 runs up to ten messages ahead of rank 1.
static void paced(void) {
  for (int round = 0; round < 200; ++round) {
    if (rank == 0) send(round + 1, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) usleep(10000);
    if (rank == 1) receive(0, 0, MPI_COMM_WORLD);
    if (round % 10 == 9) MPI_Barrier(MPI_COMM_WORLD);
  }
}

/// It outlasts a tick of the scheduler. On a shared core, shorter work can fall between all samples.
OPAQUE static void even_work(void) {
  for (int i = 0; i < 40000000; ++i) __asm__ volatile("");
}

static void even(void) {
  for (int step = 0, sum = 0; step < 20; ++step) {
    even_work();
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
}

/// Only rank 0 marks a range, in which it keeps rank 1 waiting.
static void asleep(void) {
  if (rank == 1) receive(0, 0, MPI_COMM_WORLD);
  if (rank != 0) return;
  usleep(100000);
  hetscope_range_begin("asleep");
  usleep(700000);
  send(1, 1, 0, MPI_COMM_WORLD);
  hetscope_range_end();
}

static void killed(void) {
  late();
  if (rank == 0) receive(1, 0, MPI_COMM_WORLD);
  usleep(600000);
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  REQUIRE(provided == MPI_THREAD_MULTIPLE);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  SCENARIO(messages);
  SCENARIO(communicators);
  SCENARIO(late);
  SCENARIO(paced);
  SCENARIO(even);
  SCENARIO(asleep);
  SCENARIO(killed);
  return MPI_Finalize();
}
