module physics
contains
  subroutine relax(x)
    real(8), volatile :: x
    integer :: i
    do i = 1, 100000000
      x = x * 0.999d0 + 0.5d0
    end do
  end subroutine
end module

program solver
  use physics
  real(8), volatile :: x = 0
  call relax(x)
  print '(f6.1)', x
end program
