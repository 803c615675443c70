# Built as users build theirs: optimised, with debug information, without frame pointers.
add_library(example_support INTERFACE)
target_include_directories(example_support INTERFACE .)
target_compile_options(example_support INTERFACE -O2 -g -fomit-frame-pointer)
target_compile_definitions(example_support INTERFACE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(example_support INTERFACE OpenCL::OpenCL)

foreach(example heat early_wait hidden_kernel late_transfer reallocation small_copies)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE example_support)
endforeach()

add_executable(growth growth.cpp)
target_include_directories(growth PRIVATE ../include)
target_link_libraries(growth PRIVATE example_support ${CMAKE_DL_LIBS})

pkg_check_modules(openmpi QUIET IMPORTED_TARGET ompi-c)
if(openmpi_FOUND)
  add_executable(straggler straggler.cpp)
  target_compile_definitions(straggler PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(straggler PRIVATE example_support PkgConfig::openmpi)
endif()

if(CUDAToolkit_NVCC_EXECUTABLE)
  add_subdirectory(cuda)
endif()
