# The library that `record` preloads. It needs only glibc, and exports only its hooks.
file(GLOB sources CONFIGURE_DEPENDS *.cpp hooks/*.cpp mpi/*.cpp openmp/*.cpp unwind/*.cpp)
add_library(hetscope-probe MODULE ${sources})
target_include_directories(hetscope-probe PRIVATE .. ${libdw_INCLUDE_DIRS})
target_compile_options(hetscope-probe PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                              -fno-semantic-interposition -fasynchronous-unwind-tables)
# Binding at load keeps the loader out of signal handlers.
target_link_options(hetscope-probe PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--as-needed,--no-undefined,-Bsymbolic,-z,now,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hetscope-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${probe_folder}
                                                LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(hetscope hetscope-probe)

find_path(OpenCL_LAYER_INCLUDE_DIR CL/cl_layer.h)
if(OpenCL_LAYER_INCLUDE_DIR)
  file(GLOB sources CONFIGURE_DEPENDS opencl/*.cpp)
  target_sources(hetscope-probe PRIVATE ${sources})
  target_include_directories(hetscope-probe SYSTEM PRIVATE ${OpenCL_LAYER_INCLUDE_DIR})
  target_compile_definitions(hetscope-probe PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS
                                                    CL_USE_DEPRECATED_OPENCL_1_2_APIS)
else()
  message(WARNING "No OpenCL headers: `hetscope record` will see host code only.")
endif()

# The header lies among Clang's own, which no other compiler may see, so it is copied.
file(GLOB clang_headers /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
find_file(OMPT_HEADER omp-tools.h PATHS ${clang_headers})
if(OMPT_HEADER)
  configure_file(${OMPT_HEADER} ompt/omp-tools.h COPYONLY)
  target_include_directories(hetscope-probe SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/ompt)
else()
  message(WARNING "No omp-tools.h: `hetscope record` will miss the waits of LLVM's OpenMP runtime.")
endif()
