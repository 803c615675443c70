# MPI programs for the tests to record, built against each of Debian's MPIs that is installed.
pkg_check_modules(openmpi QUIET IMPORTED_TARGET ompi-c)
pkg_check_modules(mpich QUIET IMPORTED_TARGET mpich)

foreach(mpi openmpi mpich)
  find_program(mpifort_${mpi} mpifort.${mpi})
  if(NOT (${mpi}_FOUND AND mpifort_${mpi} AND CMAKE_Fortran_COMPILER))
    continue()
  endif()
  foreach(program ranks epochs)
    test_program(${program}_${mpi} ${program}.c)
    target_link_libraries(${program}_${mpi} PRIVATE PkgConfig::${mpi})
  endforeach()
  # GCC takes MPICH's MPI_STATUSES_IGNORE for an array without room.
  target_compile_options(ranks_${mpi} PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  # Only the compiler's wrapper knows where the Fortran modules are. mpif.h declares no interfaces, hence -w.
  add_custom_command(OUTPUT bindings_${mpi} DEPENDS bindings.f90
                     COMMAND ${mpifort_${mpi}} -g -O1 -fno-inline -w ${CMAKE_CURRENT_SOURCE_DIR}/bindings.f90 -o bindings_${mpi})
  add_custom_target(fortran_${mpi} DEPENDS bindings_${mpi})
  add_dependencies(test_programs fortran_${mpi})
endforeach()

test_library(other_host other_host.c)

add_library(strange_mpi SHARED EXCLUDE_FROM_ALL strange_mpi.c)
test_program(strange_mpi_user strange_mpi_user.c)
target_link_libraries(strange_mpi_user PRIVATE strange_mpi)
