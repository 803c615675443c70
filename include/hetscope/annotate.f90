! Names ranges, marks steps and declares work for hetscope, in Fortran 2003; annotate.h describes the calls.
! Compile this file with the program: it needs no library. With glibc before 2.34, link with -ldl.
!
! Part of hetscope, under the BSD 3-Clause licence.

module hetscope
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hetscope_range_begin, hetscope_range_end, hetscope_step_begin, hetscope_step_end
  public :: hetscope_declare_work, hetscope_declare_kernel

  interface
    function dlsym(library, name) bind(c, name="dlsym")
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: library
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr) :: dlsym
    end function
  end interface

  abstract interface
    subroutine probe_call(what, name, length, flops, bytes) bind(c)
      import :: c_char, c_double, c_int, c_size_t
      integer(c_int), value :: what
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      real(c_double), value :: flops, bytes
    end subroutine
  end interface

  real(c_double), parameter :: none = 0
  ! Threads that race for these store the same values, in this order.
  type(c_funptr), volatile, save :: found = c_null_funptr
  logical, volatile, save :: has_looked = .false.

contains

  recursive subroutine hetscope_tell(what, name, flops, bytes)
    integer(c_int), intent(in) :: what
    character(*), intent(in) :: name
    real(c_double), intent(in) :: flops, bytes
    procedure(probe_call), pointer :: probe
    type(c_funptr) :: address

    if (.not. has_looked) then
      found = dlsym(c_null_ptr, "hetscope_annotate"//c_null_char)
      has_looked = .true.
    end if
    address = found
    if (.not. c_associated(address)) return
    call c_f_procpointer(address, probe)
    call probe(what, name, len_trim(name, c_size_t), flops, bytes)
  end subroutine

  recursive subroutine hetscope_range_begin(name)
    character(*), intent(in) :: name
    call hetscope_tell(1_c_int, name, none, none)
  end subroutine

  recursive subroutine hetscope_range_end()
    call hetscope_tell(2_c_int, "", none, none)
  end subroutine

  recursive subroutine hetscope_step_begin()
    call hetscope_tell(3_c_int, "", none, none)
  end subroutine

  recursive subroutine hetscope_step_end()
    call hetscope_tell(4_c_int, "", none, none)
  end subroutine

  recursive subroutine hetscope_declare_work(flops, bytes)
    real(c_double), intent(in) :: flops, bytes
    call hetscope_tell(5_c_int, "", flops, bytes)
  end subroutine

  recursive subroutine hetscope_declare_kernel(flops, bytes)
    real(c_double), intent(in) :: flops, bytes
    call hetscope_tell(6_c_int, "", flops, bytes)
  end subroutine

end module
