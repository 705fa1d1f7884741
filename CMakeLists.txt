cmake_minimum_required(VERSION 3.25)
project(sweepd VERSION 0.1.0 DESCRIPTION "Runs LLM-inference benchmark sweeps on Slurm" LANGUAGES CXX)

option(SWEEPD_TESTS "Build the tests" ON)
option(SWEEPD_AGENT_ONLY "Build only sweepd-agent, as for another architecture" OFF)
set(SWEEPD_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's compile time is nlohmann_json, which a batch pays for once.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "Sources per batch")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE AND NOT SWEEPD_SANITIZE)
  # The daemon waits on Slurm and SQLite; -O2 buys little there and costs minutes of every clean build.
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # False alarms of g++ 12 inside Asio's frame allocator and std::string.
  add_compile_options(-Wno-mismatched-new-delete -Wno-restrict -Wno-maybe-uninitialized)
endif()
if(SWEEPD_SANITIZE)
  add_compile_options(-fsanitize=${SWEEPD_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${SWEEPD_SANITIZE})
endif()
add_compile_definitions(SWEEPD_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
# fmt is used as headers alone. Its CMake package is per architecture, which a cross build lacks.
find_path(FMT_INCLUDE_DIR fmt/format.h REQUIRED)
link_libraries(Threads::Threads nlohmann_json::nlohmann_json)

# Compiles FILE into TARGET as `std::string_view sweepd::embedded::NAME()`.
function(sweepd_embed target name file)
  set(source ${CMAKE_BINARY_DIR}/embedded/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
asm(".pushsection .rodata\n.globl @name@_start, @name@_end\n.hidden @name@_start, @name@_end\n"
    "@name@_start: .incbin \"@file@\"\n@name@_end:\n.popsection");
extern "C" const char @name@_start[], @name@_end[];
namespace sweepd::embedded {
std::string_view @name@() { return {@name@_start, @name@_end}; }
}
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# One library from the sources that the globs match.
function(sweepd_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(${name} STATIC ${sources})
endfunction()

add_subdirectory(recipes/base)
add_subdirectory(cluster)
if(SWEEPD_AGENT_ONLY)
  return()
endif()

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)
foreach(part recipes store web api daemon deploy)
  add_subdirectory(${part})
endforeach()
if(SWEEPD_TESTS)
  add_subdirectory(tests)
endif()
