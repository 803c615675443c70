# One target per folder. USES names all that the folder may depend on; see docs/architecture.md.
function(hetscope_library folder)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(hetscope_${folder} STATIC ${sources})
  target_include_directories(hetscope_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(hetscope_${folder} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  if(HETSCOPE_SANITIZE)
    target_compile_options(hetscope_${folder} PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all
                                                     -D_GLIBCXX_ASSERTIONS)
    target_link_options(hetscope_${folder} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

set(probe_folder lib/hetscope)

hetscope_library(base USES fmt::fmt)
hetscope_library(format USES hetscope_base)
hetscope_library(trace USES hetscope_base)
hetscope_library(importers USES hetscope_trace hetscope_format
                 PRIVATE simdjson::simdjson ZLIB::ZLIB PkgConfig::libdw)
hetscope_library(launch USES hetscope_format)
target_compile_definitions(hetscope_launch PRIVATE HETSCOPE_PROBE="${probe_folder}/libhetscope-probe.so")
hetscope_library(analysis USES hetscope_trace)
hetscope_library(output USES hetscope_analysis PRIVATE nlohmann_json::nlohmann_json)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(hetscope ${cli_sources})
target_link_libraries(hetscope PRIVATE hetscope_importers hetscope_launch hetscope_output CLI11::CLI11)
target_compile_definitions(hetscope PRIVATE HETSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(hetscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
