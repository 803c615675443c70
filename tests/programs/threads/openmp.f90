! The main thread waits for a known delay at a lock, and then for another at the end of the region.
program waits
  use omp_lib
  use iso_c_binding
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  integer(omp_lock_kind) :: lock
  integer :: total = 0

  call omp_init_lock(lock)
  !$omp parallel num_threads(2) reduction(+:total)
  if (omp_get_thread_num() == 1) call omp_set_lock(lock)
  !$omp barrier
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  if (omp_get_thread_num() == 1) call usleep(100000)
  call omp_unset_lock(lock)
  if (omp_get_thread_num() == 1) call usleep(100000)
  total = total + 1
  !$omp end parallel
  print '(i0)', total
end program
