! Two ranks exchange a message and a sum through each of MPI's three Fortran bindings.

subroutine with_header(rank)
  implicit none
  include 'mpif.h'
  integer :: rank, error, value, request
  value = rank
  if (rank == 0) then
    call MPI_Send(value, 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error)
  else
    call MPI_Irecv(value, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (value /= 0) error stop
end subroutine

subroutine with_module(rank)
  use mpi
  implicit none
  integer :: rank, error, sent(2), got(2), requests(2), statuses(MPI_STATUS_SIZE, 2), reversed
  sent = rank
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
  call MPI_Irecv(got, 2, MPI_INTEGER, rank, MPI_ANY_TAG, reversed, requests(1), error)
  call MPI_Isend(sent, 2, MPI_INTEGER, rank, 2, reversed, requests(2), error)
  call MPI_Waitall(2, requests, statuses, error)
  if (statuses(MPI_TAG, 1) /= 2 .or. any(got /= 1 - rank)) error stop
  call MPI_Comm_free(reversed, error)
end subroutine

subroutine with_f08(rank)
  use mpi_f08
  implicit none
  integer :: rank, sent(3), got(3)
  type(MPI_Request) :: requests(2)
  sent = rank
  call MPI_Recv_init(got, 3, MPI_INTEGER, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, requests(1))
  call MPI_Send_init(sent, 3, MPI_INTEGER, 1 - rank, 3, MPI_COMM_WORLD, requests(2))
  call MPI_Startall(2, requests)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  call MPI_Bcast(got, 3, MPI_INTEGER, 0, MPI_COMM_WORLD)
  if (any(got /= 1)) error stop
end subroutine

program bindings
  use mpi_f08
  implicit none
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call with_header(rank)
  call with_module(rank)
  call with_f08(rank)
  call MPI_Finalize()
end program
