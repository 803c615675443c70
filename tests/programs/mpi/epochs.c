// Rank 0 waits for a known delay in the last rank: at windows, at files, and in the forms of MPI 4.

#include <mpi.h>

#include "../threads/delay.h"

DELAY(before_create)
DELAY(before_fence)
DELAY(before_post)
DELAY(before_complete)
DELAY(before_tested_complete)
DELAY(holding_lock)
DELAY(holding_lock_of_all)
DELAY(before_free)
DELAY(before_open)
DELAY(before_write)
DELAY(before_close)

static int rank;
static int last;
static int cells[4];

static void late(void (*delay)(void)) {
  if (rank == last) delay();
}

static MPI_Group group_of(int member) {
  MPI_Group world;
  MPI_Group group;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &member, &group);
  return group;
}

static void put(int target, MPI_Win window) {
  MPI_Put(&rank, 1, MPI_INT, target, 0, 1, MPI_INT, window);
}

static void access_after(void (*delay)(void), int target, MPI_Win window) {
  MPI_Win_start(group_of(target), 0, window);
  put(target, window);
  late(delay);
  MPI_Win_complete(window);
}

static void shake_hands(MPI_Win window) {
  if (rank == 0) {
    access_after(before_post, last, window);
    MPI_Win_post(group_of(last), 0, window);
    MPI_Win_wait(window);
  } else if (rank == last) {
    before_post();
    MPI_Win_post(group_of(0), 0, window);
    MPI_Win_wait(window);
    access_after(before_complete, 0, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == last) access_after(before_tested_complete, 0, window);
  if (rank != 0) return;
  MPI_Win_post(group_of(last), 0, window);
  for (int is_done = 0; !is_done;) MPI_Win_test(window, &is_done);
}

static void hold_lock(void (*delay)(void), MPI_Win window) {
  if (rank == last) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    put(0, window);
    MPI_Win_flush(0, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  late(delay);
  if (rank == last) MPI_Win_unlock(0, window);
}

static void contend(MPI_Win window) {
  MPI_Barrier(MPI_COMM_WORLD);
  hold_lock(holding_lock, window);
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Win_unlock(0, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  hold_lock(holding_lock_of_all, window);
  if (rank == 0) {
    MPI_Win_lock_all(0, window);
    MPI_Get(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
  }
}

static void windows(void) {
  MPI_Win window;
  int* memory = NULL;
  late(before_create);
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&memory, &window);
  MPI_Win_fence(0, window);
  if (rank == last) put(0, window);
  late(before_fence);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  REQUIRE(rank != 0 || *memory == last);
  shake_hands(window);
  contend(window);
  MPI_Barrier(MPI_COMM_WORLD);
  late(before_free);
  MPI_Win_free(&window);
}

OPAQUE static void write_checkpoints(MPI_File file) {
  enum { size = 1 << 22 };
  static char block[size];
  for (int i = 0; i < 200; ++i)
    MPI_File_write_at_all(file, (MPI_Offset)rank * size, block, size, MPI_CHAR, MPI_STATUS_IGNORE);
}

static MPI_File open_file(void) {
  MPI_File file;
  REQUIRE(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                        MPI_INFO_NULL, &file) == 0);
  return file;
}

static void files(void) {
  late(before_open);
  MPI_File file = open_file();
  late(before_write);
  REQUIRE(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) == 0);
  MPI_Request request;
  MPI_File_iread_at_all(file, 0, cells, 1, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_read_at_all_begin(file, 0, cells, 1, MPI_INT);
  MPI_File_read_at_all_end(file, cells, MPI_STATUS_IGNORE);
  late(before_close);
  MPI_File_close(&file);
}

static void checkpoints(void) {
  MPI_File file = open_file();
  write_checkpoints(file);
  MPI_File_close(&file);
}

#if MPI_VERSION >= 4
DELAY(before_gather)
DELAY(before_barrier)
DELAY(before_send)
DELAY(before_end)

static void large_counts(void) {
  const MPI_Count counts[] = {1, 1, 1};
  const MPI_Aint places[] = {0, 1, 2};
  late(before_gather);
  MPI_Allgatherv_c(&rank, 1, MPI_INT, cells, counts, places, MPI_INT, MPI_COMM_WORLD);
  REQUIRE(cells[last] == last);

  MPI_Win window;
  late(before_create);
  MPI_Win_create_c(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_free(&window);
  MPI_File file = open_file();
  late(before_write);
  MPI_File_write_at_all_c(file, rank, &rank, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

/// The first session ends before the second is used.
static void sessions(void) {
  MPI_Session first;
  MPI_Session second;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
  MPI_Session_finalize(&first);
  MPI_Group group;
  MPI_Comm all;
  MPI_Group_from_session_pset(second, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
  MPI_Group_free(&group);
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &last);
  --last;

  late(before_barrier);
  MPI_Barrier(all);
  late(before_send);
  if (rank == last) MPI_Send(cells, 1, MPI_INT, 0, 0, all);
  if (rank == 0) MPI_Recv(cells, 1, MPI_INT, last, 0, all, MPI_STATUS_IGNORE);
  MPI_Comm_free(&all);
  late(before_end);
  exit(MPI_Session_finalize(&second));
}
#endif

int main(int argc, char** argv) {
#if MPI_VERSION >= 4
  SCENARIO(sessions);
#endif
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &last);
  --last;
  SCENARIO(windows);
  SCENARIO(files);
  SCENARIO(checkpoints);
#if MPI_VERSION >= 4
  SCENARIO(large_counts);
#endif
  return MPI_Finalize();
}
