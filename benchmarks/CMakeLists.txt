# Programs that the scripts in this folder build and run.
find_library(openmm_library OpenMM)
if(openmm_library)
  cmake_path(GET openmm_library PARENT_PATH openmm_folder)
  add_executable(openmm_plasma EXCLUDE_FROM_ALL programs/openmm_plasma.cpp)
  target_link_libraries(openmm_plasma PRIVATE ${openmm_library})
  set_target_properties(openmm_plasma PROPERTIES CXX_STANDARD 17) # its headers are no valid C++20
  target_compile_options(openmm_plasma PRIVATE -g)
  target_compile_definitions(openmm_plasma PRIVATE OPENMM_PLUGINS="${openmm_folder}/openmm/plugins")
endif()

find_library(clblast_library clblast)
if(clblast_library)
  add_executable(clblast_sgemm EXCLUDE_FROM_ALL programs/clblast_sgemm.cpp)
  target_link_libraries(clblast_sgemm PRIVATE example_support ${clblast_library})
endif()

pkg_check_modules(openmpi QUIET IMPORTED_TARGET ompi-c)
if(openmpi_FOUND)
  foreach(program halo ping_pong)
    add_executable(${program} EXCLUDE_FROM_ALL programs/${program}.c)
    target_link_libraries(${program} PRIVATE PkgConfig::openmpi)
  endforeach()
endif()

if(CUDAToolkit_NVCC_EXECUTABLE)
  cuda_program(cuda_launches programs/cuda_launches.cu)
endif()

add_executable(tiny_calls EXCLUDE_FROM_ALL programs/tiny_calls.c)
target_include_directories(tiny_calls PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(tiny_calls PRIVATE -O2 -g -finstrument-functions)

add_executable(short_regions EXCLUDE_FROM_ALL programs/short_regions.c)
target_compile_options(short_regions PRIVATE -O2 -g -fopenmp)
target_link_options(short_regions PRIVATE -fopenmp)

add_executable(validate_json EXCLUDE_FROM_ALL programs/validate_json.cpp)
target_link_libraries(validate_json PRIVATE simdjson::simdjson)

foreach(program launches paced_launches replayed)
  add_executable(${program} EXCLUDE_FROM_ALL programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE example_support)
endforeach()
