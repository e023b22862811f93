cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

# The device library and the runtime are bitcode, which only this Clang writes.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(Warpheat VERSION 0.1.0 LANGUAGES C CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "Warpheat is built with Clang 22; configure with CXX=clang++-22")
endif()

option(WARPHEAT_TESTS "Build the tests" ON)
option(WARPHEAT_SANITIZE "Build with ASan and UBSan; see scripts/test-sanitized" OFF)
option(WARPHEAT_WERROR "Treat warnings as errors" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

file(REAL_PATH ${CMAKE_CXX_COMPILER} clang_path)
cmake_path(GET clang_path PARENT_PATH clang_folder)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS ${clang_folder}/..)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS context CONFIG)
find_package(CLI11 REQUIRED)
find_package(CUDAToolkit 11.8 REQUIRED)
find_library(WARPHEAT_LZ4 lz4 REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-designated-field-initializers
                    $<$<BOOL:${WARPHEAT_WERROR}>:-Werror>)
if(WARPHEAT_SANITIZE)
  # Shared, since other programs load the plugin and the CPU device.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE sanitizer_library OUTPUT_STRIP_TRAILING_WHITESPACE)
  # Generated code has no signature before a function, for a call to check.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
  add_compile_options(${sanitizers})
  cmake_path(GET sanitizer_library PARENT_PATH sanitizer_folder)
  add_link_options(${sanitizers} -shared-libsan LINKER:-rpath,${sanitizer_folder})
endif()
include_directories(src)

add_subdirectory(src)
include(cmake/Install.cmake)
if(WARPHEAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
