program relax
  use openacc
  implicit none
  double precision :: field(65536) = 1
  integer :: step, i, term

  !$acc data copy(field)
  do step = 1, 20
    !$acc parallel loop async(1)
    do i = 1, size(field)
      do term = 1, 100
        field(i) = field(i)*0.999d0 + 0.5d0
      end do
    end do
    if (.not. acc_async_test(1)) stop 1
    call acc_wait(1)
  end do
  !$acc end data
  print *, field(1)
end program
