set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

sweepd_library(test_support support/*.cpp)
target_link_libraries(test_support PUBLIC sweepd_daemon)

find_package(GTest)
if(GTest_FOUND)
  file(GLOB unit_sources CONFIGURE_DEPENDS unit/*/*.cpp)
  add_executable(unit-tests ${unit_sources} fuzz/parsers.cpp)
  target_compile_definitions(unit-tests PRIVATE SWEEPD_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  target_compile_options(unit-tests PRIVATE -O0)
  target_link_libraries(unit-tests PRIVATE simulation_parts GTest::gmock_main)
endif()

if(SWEEPD_SANITIZE MATCHES fuzzer)
  add_executable(fuzz-parsers fuzz/parsers.cpp
    ${PROJECT_SOURCE_DIR}/api/chatops/conversation/command.cpp
    ${PROJECT_SOURCE_DIR}/api/chatops/conversation/markdown.cpp)
  target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz-parsers PRIVATE sweepd_recipes sweepd_node)
endif()

sweepd_library(simulation_parts simulation/*.cpp)
target_link_libraries(simulation_parts PUBLIC test_support)
add_executable(simulation simulation/main.cpp)
target_link_libraries(simulation PRIVATE simulation_parts)

add_executable(bench-scale EXCLUDE_FROM_ALL bench/scale.cpp)
target_link_libraries(bench-scale PRIVATE simulation_parts)
