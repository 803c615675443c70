add_executable(fuzz EXCLUDE_FROM_ALL fuzz/fuzz.cpp)
target_link_libraries(fuzz PRIVATE hetscope_experiment hetscope_importers hetscope_analysis TBB::tbb)
if(HETSCOPE_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()

find_package(GTest)
find_package(rapidcheck QUIET)
if(NOT (GTest_FOUND AND rapidcheck_FOUND AND OpenCL_FOUND AND TARGET hetscope-probe))
  message(STATUS "The tests lack a package; scripts/test installs it.")
  return()
endif()

add_subdirectory(programs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(tests EXCLUDE_FROM_ALL ${sources})
target_include_directories(tests PRIVATE .)
target_compile_options(tests PRIVATE -O0)
target_link_libraries(tests PRIVATE hetscope_output hetscope_sweep GTest::gmock_main rapidcheck
                                    LibArchive::LibArchive nlohmann_json::nlohmann_json ZLIB::ZLIB PkgConfig::otf2)
target_precompile_headers(tests PRIVATE ${common_headers} <gmock/gmock.h> <nlohmann/json.hpp>)
target_compile_definitions(tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
add_dependencies(tests hetscope test_programs growth heat early_wait hidden_kernel reallocation small_copies)

include(GoogleTest)
gtest_discover_tests(tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 180)
