program annotated
  use hetscope
  implicit none
  character(20) :: name = "solve"
  integer :: step, i
  double precision :: x = 1

  do step = 1, 10
    call hetscope_step_begin()
    call hetscope_range_begin(name)
    do i = 1, 500000
      x = sqrt(x + i)
    end do
    call hetscope_declare_work(1d6, 8d0)
    call hetscope_range_end()
  end do
  call hetscope_step_end()
  print *, x
end program
