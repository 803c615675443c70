// hetscope-build-mpi compiles this with a site's mpicc.

#include <hetscope/mpi_site.h>
#include <mpi.h>
#include <stddef.h>

#define WORD(handle) ((uint64_t)(uintptr_t)(handle) & (UINT64_MAX >> (64 - 8 * sizeof(MPI_Comm))))

_Static_assert(sizeof(MPI_Request) == sizeof(MPI_Comm) && sizeof(MPI_Group) == sizeof(MPI_Comm),
               "hetscope needs handles of one size");
_Static_assert(sizeof(MPI_Status) <= 48, "hetscope has no room for such a status");

const int hetscope_mpi_lock_exclusive = MPI_LOCK_EXCLUSIVE;

static void read_status(const void* status, uint64_t* bytes, int* is_cancelled) {
  MPI_Count count = 0;
  PMPI_Get_elements_x(status, MPI_BYTE, &count);
  *bytes = count > 0 ? (uint64_t)count : 0;
  PMPI_Test_cancelled(status, is_cancelled);
}

void hetscope_describe_mpi_1(struct hetscope_mpi_site_1* site) {
  *site = (struct hetscope_mpi_site_1){.handle_size = sizeof(MPI_Comm),
                                       .status_size = sizeof(MPI_Status),
                                       .source_at = offsetof(MPI_Status, MPI_SOURCE),
                                       .tag_at = offsetof(MPI_Status, MPI_TAG),
                                       .any_source = MPI_ANY_SOURCE,
                                       .proc_null = MPI_PROC_NULL,
                                       .error_truncate = MPI_ERR_TRUNCATE,
                                       .undefined = MPI_UNDEFINED,
                                       .status_ignore = (uintptr_t)MPI_STATUS_IGNORE,
                                       .statuses_ignore = (uintptr_t)MPI_STATUSES_IGNORE,
                                       .world = WORD(MPI_COMM_WORLD),
                                       .self = WORD(MPI_COMM_SELF),
                                       .no_communicator = WORD(MPI_COMM_NULL),
                                       .no_request = WORD(MPI_REQUEST_NULL),
                                       .byte = WORD(MPI_BYTE),
                                       .read_status = read_status};
}
